import { ConfigError } from "../errors.ts";
import type { Engine } from "./engine.ts";

/** False for a file path. */
export function isDatabaseUrl(database: string): boolean {
  return /^[a-z][a-z0-9+.-]+:\/\//i.test(database);
}

/** Loads only the driver that is needed. Problems with the database itself surface on first use. */
export async function openEngine(database: string): Promise<Engine> {
  if (/^postgres(ql)?:\/\//i.test(database)) {
    const { PostgresEngine } = await import("./postgres/postgres-engine.ts");
    return PostgresEngine.open(database);
  }
  if (isDatabaseUrl(database)) throw new ConfigError("The database must be a SQLite file or a postgres:// URL.");
  const { SqliteEngine } = await import("./sqlite/sqlite-engine.ts");
  return new SqliteEngine(database);
}
