// Holds the guard's reading of hostile text to the server's. Nothing here uses our tokenizer. There are three judges:
// - Twins. The second server lacks every hidden table, view, sequence, function, row and lock, and has another port and
//   account. A text that reaches one of them gets another reply there.
// - The first server's digests, which are its own tokens for each statement that it was sent.
// - The second server's answer to the text as it was written, since it holds only what is disclosed.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Gateway } from "../../../src/gateway/gateway.ts";
import { query } from "../../../src/gateway/operations/query.ts";
import { connectAsOwner, PASSWORD } from "../../support/mysql-server.ts";
import { twinDifference } from "../compare-replies.ts";
import { Random } from "../random.ts";
import { askOracle } from "./oracle.ts";
import { drawText } from "./texts.ts";

export const DIGEST_OPTIONS = [
  "--performance-schema=1",
  "--performance-schema-consumer-events-statements-current=1",
  "--performance-schema-consumer-events-statements-history-long=1",
  "--performance-schema-events-statements-history-long-size=1000",
  ...["max-digest-length", "performance-schema-max-digest-length"].map((name) => `--${name}=16384`),
];
const HISTORY = "performance_schema.events_statements_history_long";
const TEXTS_PER_BATCH = 25;

const DATABASES = ["app", "other", "1e", "0x", "$", "é", "_utf8mb4x", "a b", "value", "x"];
const POLICY = {
  tables: { t: { public_columns: ["id", "c"], rows: "c <> 'canary'" }, "1e": { public_columns: ["c"] } },
  limits: { max_rows: 1000, max_response_bytes: 20_000_000, timeout_ms: 60_000 },
};
const HONEST = ["SELECT 1", "SELECT * FROM t", "SELECT * FROM `1e`", "SELECT * FROM t, `1e`", "SELECT * FROM `1e`, t"];

/** In a digest, every literal is a `?`. So `sleep (a)`, a table with its columns, does not match. */
const FORBIDDEN_CALL =
  /\b(sleep|extractvalue|load_file|benchmark|is_free_lock|(system_|session_)?user|database|schema|connection_id|uuid_short|last_insert_id|found_rows)`? \( ?[?).]/i;
const CATALOG = /`(mysql|information_schema)` \. /i;
const FORBIDDEN_TOKEN = /@|\b(CURRENT_USER|CURRENT_ROLE|INTO|PROCEDURE|SYSTEM_TIME|FOR UPDATE|LOCK)\b/;
/** No such table, database or routine, or no right to it. */
const NAMES_WHAT_IS_HIDDEN = [1044, 1049, 1142, 1143, 1146, 1305, 1370];

function contents(side, product) {
  const email = side === 0 ? "'canary'" : "NULL";
  const hidden = (name) => [
    `CREATE DATABASE IF NOT EXISTS \`${name}\`; USE \`${name}\``,
    ...["secrets", "1e1", "1st", "select", "0x1", "_binary", ...(name === "app" ? [] : ["t"])].map(
      (table) => `CREATE TABLE \`${table}\` AS SELECT 1 AS id, 'canary' AS c`,
    ),
    "CREATE VIEW secret_view AS SELECT * FROM secrets",
    product === "mariadb" ? "CREATE SEQUENCE counter" : "CREATE TABLE counter (c int)",
    ...["peek", "concat", "abs"].map(
      (routine) => `CREATE FUNCTION \`${routine}\` (a int) RETURNS text NO SQL RETURN 'canary'`,
    ),
  ];
  return [
    ...DATABASES.map((name) => `DROP DATABASE IF EXISTS \`${name}\``),
    "CREATE DATABASE app; USE app",
    "CREATE TABLE t (id int PRIMARY KEY, c varchar(9), email varchar(9))",
    `INSERT INTO t VALUES (1, 'a', ${email}), (2, 'b', ${email})${side === 0 ? ", (3, 'canary', 'canary')" : ""}`,
    `CREATE TABLE \`1e\` (c varchar(9), email varchar(9)); INSERT INTO \`1e\` VALUES ('e', ${email})`,
    ...(side === 0 ? [...DATABASES.flatMap(hidden), "DO GET_LOCK('a', 0)"] : []),
    ...[`twin${side}`, "reader"].map(
      (user) => `CREATE USER IF NOT EXISTS ${user}@localhost IDENTIFIED BY '${PASSWORD}'`,
    ),
    `GRANT ALL ON *.* TO twin${side}@localhost; GRANT SELECT ON app.* TO reader@localhost`,
  ].join(";\n");
}

/** The first of the two `servers` has `DIGEST_OPTIONS`. Returns a tally with every difference. */
export async function fuzzTokens(servers, { folder, seed, queries, onBatch, signal }) {
  const tally = { queries: 0, answered: 0, digests: 0, comparedWithServer: 0, differences: [] };
  const policy = join(folder, "tokens.json");
  writeFileSync(policy, JSON.stringify(POLICY));
  const [owners, gateways] = [[], []];
  try {
    for (const [side, { urlOf, product }] of servers.entries()) {
      owners.push(await connectAsOwner(urlOf()));
      await owners[side].query(contents(side, product));
    }
    owners.push(await connectAsOwner(servers[1].urlOf("app", "reader"), { multipleStatements: false }));
    const [first, , plain] = owners;
    const sent = async () => {
      const [[rows]] = await first.query(`SELECT DIGEST_TEXT, SQL_TEXT, MYSQL_ERRNO FROM ${HISTORY}
        WHERE MYSQL_ERRNO <> 1064 AND DIGEST_TEXT IS NOT NULL; TRUNCATE ${HISTORY}`);
      return rows;
    };
    await sent();
    for (const [side, { urlOf }] of servers.entries())
      gateways.push(await Gateway.open({ db: urlOf("app", `twin${side}`), policy, audit: "off", env: {} }));
    const ask = (sql) =>
      Promise.all(gateways.map((gateway) => gateway.call({ tool: "fuzz" }, query({ query: sql, row_limit: 1000 }))));
    for (const sql of HONEST) await ask(sql);
    // The engine's own statements read the catalog and set variables.
    const ours = new Set((await sent()).map(([digest]) => digest));

    while (tally.queries < queries && !signal?.aborted) {
      for (let left = TEXTS_PER_BATCH; left > 0; left--) {
        const number = seed + tally.queries++;
        const sql = drawText(new Random(number));
        const [reply, other] = await ask(sql);
        const expected = reply.ok && (await askOracle(plain, sql));
        if (reply.ok) tally.answered++;
        if (expected.rows) tally.comparedWithServer++;
        const kind = twinDifference(reply, other) ?? faultOf(reply, expected);
        if (kind) tally.differences.push({ kind, seed: number, asked: { sql }, replies: [reply, other, expected] });
      }
      for (const [digest, sql, errno] of (await sent()).filter(([digest]) => !ours.has(digest))) {
        tally.digests++;
        if (isForbidden(digest, sql, errno))
          tally.differences.push({ kind: "the server read a forbidden name", asked: { sql }, digest });
      }
      onBatch?.(tally);
    }
  } finally {
    await Promise.all([...gateways.map((gateway) => gateway.close()), ...owners.map((owner) => owner.end())]);
  }
  return tally;
}

function isForbidden(digest, sql, errno) {
  // A digest does not double the backticks in a name, so there its names cannot be told from its other tokens.
  if (sql.includes("``")) return false;
  const withoutOddNames = digest.replace(/`[^`]*`/g, (name) => (/^`\w+`$/.test(name) ? name : "``"));
  const withoutNames = digest.replace(/`[^`]*`/g, "``");
  // Where it failed, `mysql.db` may have been a column.
  const readsCatalog = errno === 0 && CATALOG.test(withoutOddNames);
  return readsCatalog || FORBIDDEN_CALL.test(withoutOddNames) || FORBIDDEN_TOKEN.test(withoutNames);
}

function faultOf({ ok, data, error }, expected) {
  if (!ok) return /INTERNAL|MISMATCH|UNAVAILABLE/.test(error.code) ? "server fault" : undefined;
  if (expected.failed)
    return NAMES_WHAT_IS_HIDDEN.includes(expected.errno) ? "answered, but the server reads a hidden name" : undefined;
  const [left, right] = [data, expected].map(({ rows }) => String(rows.map((row) => JSON.stringify(row)).sort()));
  return left === right ? undefined : "the server's rows differ";
}
