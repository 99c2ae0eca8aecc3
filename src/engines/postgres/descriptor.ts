import type { Descriptor } from "../engine.ts";

export const postgres: Descriptor = {
  addresses: "a postgres:// URL",
  owns: (address) => /^postgres(ql)?:\/\//i.test(address),
  signIn: {
    environment: /^PG(HOST|PORT|DATABASE|USER|PASSWORD|PASSFILE|SSL\w+)$/,
    passwordVariable: "PGPASSWORD",
    passwordFile: "~/.pgpass",
  },
  loadDialect: async () => (await import("./dialect.ts")).loadDialect(),
  async open(target) {
    const [{ PostgresEngine }] = await Promise.all([import("./postgres-engine.ts"), this.loadDialect()]);
    return new PostgresEngine(target);
  },
};
