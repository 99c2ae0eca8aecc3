// Checks that with everything public each query gives SQLite's own columns and rows, in SQLite's own order:
// npm run answers -- FOLDER...
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { DatabaseSync } from "@photostructure/sqlite";
import { openPrivateDatabase } from "../dist/index.js";
import { readQueries } from "./query-folder.ts";

const UNCUT = { max_rows: 1e9, max_response_bytes: 1e9, max_cell_bytes: 1e9, timeout_ms: 600_000 };

function spelled(value) {
  if (value instanceof Uint8Array) return `x'${Buffer.from(value).toString("hex")}'`;
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === "number") return Number.isFinite(value) ? value + 0 : String(value);
  return value;
}

async function differencesIn(file, statements, scratch) {
  const options = { readOnly: true, returnArrays: true, readBigInts: true, enableDoubleQuotedStringLiterals: true };
  const raw = new DatabaseSync(file, options);
  const names = raw
    .prepare("SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'")
    .all();
  const tables = Object.fromEntries(names.map(([name]) => [name, { public_columns: "all", allow_sensitive: "all" }]));
  const policy = join(scratch, "policy.json");
  writeFileSync(policy, JSON.stringify({ tables, limits: UNCUT }));
  const guarded = await openPrivateDatabase({ db: file, policy, audit: "off" });
  const differences = [];
  for (const sql of statements) {
    const statement = raw.prepare(sql);
    const expected = {
      columns: statement.columns().map(({ name }) => name),
      rows: statement.all().map((row) => row.map(spelled)),
    };
    const { data, error } = await guarded.query({ query: sql, row_limit: UNCUT.max_rows });
    const part = ["columns", "rows"].find((key) => !isDeepStrictEqual(data?.[key], expected[key]));
    if (part) differences.push(`${basename(file)}: ${error?.message ?? `the ${part} differ`}: ${sql}`);
  }
  raw.close();
  await guarded.close();
  return differences;
}

const folders = process.argv.slice(2);
if (folders.length === 0) throw new Error("Name a folder with queries.jsonl and its .sqlite files.");
const scratch = mkdtempSync(join(tmpdir(), "private-db-mcp-answers-"));
try {
  for (const folder of folders) {
    let [asked, differing] = [0, 0];
    for (const [file, statements] of readQueries(folder, scratch)) {
      const differences = await differencesIn(file, statements, scratch);
      for (const difference of differences) console.log(difference);
      asked += statements.length;
      differing += differences.length;
    }
    console.log(`${folder}: ${asked - differing} of ${asked} queries give SQLite's own answer.`);
    if (differing > 0 || asked === 0) process.exitCode = 1;
  }
} finally {
  rmSync(scratch, { recursive: true });
}
