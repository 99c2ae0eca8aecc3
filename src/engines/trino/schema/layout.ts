import type { Deadline } from "../../../guard/deadline.ts";
import { isWord, unquote, withDepth } from "../../../sql/tokens.ts";
import { tokenize } from "../tokens.ts";
import { StatementFailed, type TrinoClient } from "../wire/client.ts";
import type { Relation } from "./relation.ts";

/** The columns whose values decide in which file a row lies, or where in it. */
export type Layout = readonly string[] | "unknown";

/** Their tables are files, and say in these properties how rows are spread over them. */
const LAKES = ["hive", "iceberg", "delta_lake"];
const PROPERTIES = ["partitioned_by", "partitioning", "bucketed_by", "sorted_by"];

export async function readLayout(
  client: TrinoClient,
  deadline: Deadline,
  relation: Relation,
  connector: string,
): Promise<Layout> {
  if (!LAKES.includes(connector)) return "unknown";
  const ask = (sql: string) =>
    client.rows(sql, { deadline }).then(String, (error) => {
      if (error instanceof StatementFailed) return error;
      throw error;
    });
  const created = await ask(`SHOW CREATE TABLE ${relation.sqlName}`);
  if (typeof created === "string") return columnsInProperties(created, relation);
  if (connector !== "hive") return "unknown";
  // That took the rights of an owner. Hive names its partition keys to anyone, and sorts only a table that has buckets.
  const bucket = await ask(`SELECT "$bucket" FROM ${relation.sqlName} LIMIT 0`);
  if (typeof bucket === "string" || bucket.errorName !== "COLUMN_NOT_FOUND") return "unknown";
  return [...relation.columns.values()].flatMap(({ name, isPartitionKey }) => (isPartitionKey ? name : []));
}

/** An entry may say more than a name, as `day(ts)` and `pay DESC` do. */
function columnsInProperties(created: string, { columns }: Relation): string[] {
  const tokens = withDepth(tokenize(created));
  const start = tokens.findIndex((token) => token.depth === 0 && isWord(token, "with"));
  const named = new Set<string>();
  let isLayout = false;
  for (const [at, token] of tokens.entries()) {
    if (at > start && tokens[at + 1]?.text === "=") isLayout = isWord(token, ...PROPERTIES);
    if (!isLayout || token.kind !== "string") continue;
    const entry = unquote(token).toLowerCase();
    for (const name of [entry, entry.replace(/ (asc|desc)\b.*$/, ""), ...tokenize(entry).map(unquote)]) named.add(name);
  }
  return [...columns.keys()].filter((name) => named.has(name));
}
