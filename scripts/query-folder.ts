import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Reads a folder that holds `queries.jsonl`, with one `{"db", "sql"}` a line, and each `<db>.sqlite`. Returns the
 * queries by database. Each database is a copy in `scratch`, so that nothing can write to the folder.
 */
export function readQueries(folder, scratch) {
  const queries = new Map();
  for (const line of readFileSync(join(folder, "queries.jsonl"), "utf8").split("\n")) {
    if (!line.trim()) continue;
    const { db, sql } = JSON.parse(line.trim());
    const copy = join(scratch, `${db}.sqlite`);
    if (!queries.has(copy)) writeFileSync(copy, readFileSync(join(folder, `${db}.sqlite`)));
    queries.set(copy, [...(queries.get(copy) ?? []), sql]);
  }
  return queries;
}
