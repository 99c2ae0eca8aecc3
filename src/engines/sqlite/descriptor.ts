import { isDatabaseUrl } from "../../address.ts";
import { ConfigError } from "../../errors.ts";
import type { Descriptor } from "../engine.ts";

export const sqlite: Descriptor = {
  addresses: "a SQLite file",
  owns: (address) => !isDatabaseUrl(address),
  loadDialect: async () => (await import("./dialect.ts")).sqliteDialect,
  async open({ address, schema }) {
    if (schema !== undefined) throw new ConfigError("SQLite has no schemas. Take `schema` out of the policy.");
    return new (await import("./sqlite-engine.ts")).SqliteEngine(address);
  },
};
