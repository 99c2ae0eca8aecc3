import type { Descriptor } from "../engine.ts";
import { VARIABLES } from "./wire/connect/keywords.ts";

export const postgres: Descriptor = {
  addresses: "a postgres:// URL",
  owns: (address) => /^postgres(ql)?:\/\//i.test(address),
  signIn: () => ({
    environment: new RegExp(`^(${VARIABLES.join("|")})$`),
    passwordVariable: "PGPASSWORD",
    passwordFile: "~/.pgpass",
  }),
  loadDialect: async () => (await import("./dialect.ts")).loadDialect(),
  async open(target) {
    const [{ PostgresEngine }] = await Promise.all([import("./postgres-engine.ts"), this.loadDialect()]);
    return new PostgresEngine(target);
  },
};
