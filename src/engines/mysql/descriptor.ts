import type { Descriptor } from "../engine.ts";

export const mysql: Descriptor = {
  addresses: "a mysql:// or mariadb:// URL",
  owns: (address) => /^(mysql|mariadb):\/\//i.test(address),
  signIn: () => ({ environment: /^MYSQL_PWD$/, passwordVariable: "MYSQL_PWD" }),
  loadDialect: async () => (await import("./dialect.ts")).mysqlDialect,
  open: async (target) => new (await import("./mysql-engine.ts")).MysqlEngine(target),
};
