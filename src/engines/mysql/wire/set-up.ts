import { IDLE_MS } from "../../server/pool.ts";
import type { Server } from "../server.ts";
import type { Client } from "./client.ts";
import type { Departures } from "./transaction.ts";

export const NO_ROW_LIMIT = "18446744073709551615";
export const TIME_LIMIT = { MySQL: "max_execution_time", MariaDB: "max_statement_time" } as const;

/** Differs between two servers, and after a restart: the high bits of UUID_SHORT are the server's id and start time. */
export const SERVER_RUN = "CONCAT_WS(' ', @@hostname, @@port, UUID_SHORT() >> 24)";

/** 8.0.17 brought utf8mb4_0900_bin. */
const OLDEST = { MySQL: 80017, MariaDB: 101100 };
const SUPPORTED = "Only MySQL 8.0.17 or newer and MariaDB 10.11 or newer are supported.";
const LOOK_ALIKES =
  /tidb|vitess|planetscale|oceanbase|singlestore|memsql|doris|starrocks|dolt|clickhouse|xpand|tddl|matrixone|proxysql/i;

/**
 * These change what a query means, and the owner's application relies on them. None changes how text is split into tokens.
 * NO_ZERO_IN_DATE is kept only on demand: with it, a stored 2024-02-00 turns into 0000-00-00 in a temporary table.
 */
const KEPT_MODES =
  /^(ONLY_FULL_GROUP_BY|NO_ZERO_DATE|ALLOW_INVALID_DATES|NO_UNSIGNED_SUBTRACTION|HIGH_NOT_PRECEDENCE|PIPES_AS_CONCAT|REAL_AS_FLOAT|TIME_(ROUND|TRUNCATE)_FRACTIONAL|STRICT_\w+)$/;

/** Each is set where the server has it. The values are SQL. */
const PINNED: Readonly<Record<string, string>> = {
  // A transaction begins with its first statement, which saves a round trip.
  autocommit: "OFF",
  completion_type: "NO_CHAIN",
  lc_messages: "en_US",
  // Past these, an answer would be cut.
  group_concat_max_len: String(16 * 2 ** 20),
  cte_max_recursion_depth: "4294967295",
  max_recursive_iterations: "4294967295",
  // With these, SQL would mean something else.
  sql_safe_updates: "OFF",
  sql_auto_is_null: "OFF",
  default_regex_flags: "0",
  system_versioning_asof: "DEFAULT",
  block_encryption_mode: "'aes-128-ecb'",
  sql_quote_show_create: "ON",
  show_gipk_in_create_table_and_information_schema: "ON",
  // With it, a condition runs on index entries before the server knows that their rows are deleted or not committed.
  optimizer_switch: "'index_condition_pushdown=off'",
  // These keep results or statements on the server.
  sql_buffer_result: "OFF",
  query_cache_type: "OFF",
  profiling: "OFF",
  optimizer_trace: "'enabled=off'",
};
const SHORTEST_SORT_KEY = 1024;
/** The barrier's copies go to disk past these, at twice the time. A value that the owner has chosen stays. */
const COPY_SIZES = ["tmp_table_size", "max_heap_table_size"];
const [DEFAULT_COPY_BYTES, COPY_BYTES] = [16 * 2 ** 20, 128 * 2 ** 20];
/** MySQL takes only what it needs of this buffer. In a small one, a few masked TEXT values could fail a sort. */
const LEAST_SORT_BYTES = 32 * 2 ** 20;
const READ = [
  ...COPY_SIZES,
  "big_tables",
  "sort_buffer_size",
  "optimizer_search_depth",
  "sql_mode",
  "lower_case_table_names",
  "wait_timeout",
  "max_sort_length",
  ...Object.values(TIME_LIMIT),
];

export interface SetUp {
  readonly server: Server;
  /** The time limit that the administrator has given this user's statements, or infinity. */
  readonly ownLimitMs: number;
  /** How many tables of a join the planner looks ahead. At 0 it chooses. */
  readonly searchDepth: number;
  readonly connectionId: string;
  readonly serverRun: string;
}

/** Checks what a new connection has reached, and makes its session the same whatever the server's defaults are. */
export async function setUp(client: Client, database: string): Promise<SetUp> {
  const [[versionText, comment, current] = []] = await client.rows(
    "SELECT VERSION(), @@version_comment, DATABASE() LIMIT 1",
  );
  const { product, version } = productOf(versionText ?? "", comment ?? "");
  if (current !== null) {
    throw new Error(
      `the connection starts in the database ${current}, by init_connect or a proxy. The guard needs one with no ` +
        "default database. Connect to the server itself, as a user for whom init_connect runs no USE.",
    );
  }
  // Without sql_big_selects, the estimated number of hidden rows could decide whether a query is refused.
  await client.rows(`SET NAMES utf8mb4, sql_select_limit = ${NO_ROW_LIMIT}, sql_big_selects = ON`);
  const names = [...Object.keys(PINNED), ...READ].map((name) => `'${name}'`);
  const found = await client.rows(`SHOW SESSION VARIABLES WHERE Variable_name IN (${names})`);
  const own = new Map(found.map(([name, value]) => [name, value ?? ""]));
  if (!own.has(TIME_LIMIT[product]) || !own.has("sql_mode"))
    throw new Error(`the server only resembles ${product}. ${SUPPORTED}`);

  const ownModes = own.get("sql_mode")?.split(",").filter(Boolean) ?? [];
  const settings = [
    `sql_mode = ${sqlModeOf(ownModes)}`,
    // If the network fails in a transaction, this is how long its locks stay.
    `wait_timeout = ${Math.min(Number(own.get("wait_timeout")), IDLE_MS / 1000 + 30)}`,
    // A warning past this count would be lost. MySQL keeps 1,024, and lets only an administrator change that.
    ...(product === "MariaDB" ? ["max_error_count = 65535"] : []),
    `max_sort_length = ${Math.max(Number(own.get("max_sort_length")), SHORTEST_SORT_KEY)}`,
    ...COPY_SIZES.flatMap((name) => (Number(own.get(name)) === DEFAULT_COPY_BYTES ? `${name} = ${COPY_BYTES}` : [])),
    ...(product === "MySQL" && Number(own.get("sort_buffer_size")) < LEAST_SORT_BYTES
      ? [`sort_buffer_size = ${LEAST_SORT_BYTES}`]
      : []),
    ...Object.entries(PINNED).flatMap(([name, value]) =>
      own.has(name) && own.get(name) !== value ? `${name} = ${value}` : [],
    ),
  ];
  await client.rows(`SET SESSION ${settings.join(", ")}`);
  // Under REPEATABLE READ, MySQL's information_schema would not show a migration that ended after the first statement.
  await client.rows("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY");
  // The server's own words say whether the database is missing or denied.
  await client.rows(`SHOW TABLES FROM \`${database.replaceAll("`", "``")}\` LIKE 'x'`);
  const [[connectionId, serverRun] = []] = await client.rows(`SELECT CONNECTION_ID(), ${SERVER_RUN}`);
  await client.rows("ROLLBACK");
  const ownDepth = Number(own.get("optimizer_search_depth"));
  const bigTables = own.has("big_tables") ? own.get("big_tables") === "ON" : undefined;
  return {
    server: { product, version, ignoresTableCase: own.get("lower_case_table_names") !== "0", ownModes, bigTables },
    ownLimitMs: Number(own.get(TIME_LIMIT[product])) * (product === "MySQL" ? 1 : 1000) || Number.POSITIVE_INFINITY,
    // By default MariaDB tries every order of a join, which can outlast the deadline for a long chain of `via`.
    searchDepth: product === "MariaDB" && ownDepth === 62 ? 0 : ownDepth,
    connectionId: String(connectionId),
    serverRun: String(serverRun),
  };
}

/** Those of the modes that our sessions keep, as SQL. */
export function sqlModeOf(modes: readonly string[], departures: Departures = {}): string {
  const isKept = (mode: string): boolean => {
    if (mode === "NO_ZERO_IN_DATE") return !!departures.checksDates;
    if (mode === "ONLY_FULL_GROUP_BY" && departures.dropsGroupCheck) return false;
    return KEPT_MODES.test(mode) && !(mode.startsWith("STRICT_") && departures.dropsStrictMode);
  };
  const kept = modes.filter(isKept).join();
  // In one of MariaDB's modes, '' is NULL.
  return kept ? `'${kept}'` : "0";
}

function productOf(text: string, comment: string): Pick<Server, "product" | "version"> {
  const product = /mariadb/i.test(text) ? "MariaDB" : "MySQL";
  const [, major = 0, minor = 0, patch = 0] = (/^(?:5\.5\.5-)?(\d+)\.(\d+)\.(\d+)/.exec(text) ?? []).map(Number);
  const version = major * 10_000 + minor * 100 + patch;
  if (version < OLDEST[product] || LOOK_ALIKES.test(`${text} ${comment}`)) {
    throw new Error(`the server is version ${text} (${comment}). ${SUPPORTED}`);
  }
  return { product, version };
}
