import { cpus, release, totalmem, type } from "node:os";
import { DatabaseSync } from "@photostructure/sqlite";

/** What a reader needs to judge a result. */
export function environment() {
  return {
    time: new Date().toISOString(),
    node: process.version,
    sqlite: new DatabaseSync(":memory:").prepare("SELECT sqlite_version() AS version").get().version,
    system: `${type()} ${release()} ${process.arch}`,
    processors: `${cpus().length} × ${cpus()[0]?.model}`,
    memory_gb: Math.round(totalmem() / 2 ** 30),
  };
}
