import { isDatabaseUrl } from "../../address.ts";
import type { Descriptor } from "../engine.ts";

export const sqlite: Descriptor = {
  addresses: "a SQLite file",
  owns: (address) => !isDatabaseUrl(address),
  loadDialect: async () => (await import("./dialect.ts")).sqliteDialect,
  open: async ({ address }) => new (await import("./sqlite-engine.ts")).SqliteEngine(address),
};
