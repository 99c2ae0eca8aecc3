import { type ColumnType, DATES, FLOATS, INTEGERS } from "../schema/relation.ts";
import { exactCollation, type Server } from "../server.ts";
import { quoteText } from "../tokens.ts";

// How masks read a value as text, match patterns in it, and hand text back.

export interface Raw {
  /** The qualified column, as SQL. */
  readonly raw: string;
  readonly type: ColumnType;
  readonly server: Server;
}

export interface PatternCost {
  /** What one use of a pattern may take for each character on MySQL, whatever the text. */
  readonly backtrackPoints: number;
  readonly stackBytes: number;
  /** MariaDB cannot be stopped while it matches. */
  readonly mostBytesOnMariadb: number;
}

export const NUMBERS = [...INTEGERS, ...FLOATS, "decimal", "bit", "year"];
const SPELLED = [...NUMBERS, ...DATES, "time", "json", "uuid", "inet4", "inet6"];
/** MySQL's `regexp_time_limit` counts in so many backtrack points. */
const POINTS_IN_STEP = 10_000;
const LONGEST_ON_MYSQL = 4_000_000;

/** Geometry and vectors count as bytes. */
export const isBytes = ({ base, charset }: ColumnType): boolean => charset === undefined && !SPELLED.includes(base);

export const bytesOf = (sql: string): string => `CAST(${sql} AS BINARY)`;
export const fromBytes = (sql: string): string => `CONVERT(${sql} USING utf8mb4)`;

export const replaced = (sql: string, from: string, to: string): string =>
  `REPLACE(${sql}, ${quoteText(from)}, ${quoteText(to)})`;
export const rewritten = (sql: string, pattern: string, to: string): string =>
  `REGEXP_REPLACE(${sql}, ${patternSql(pattern)}, ${quoteText(to)})`;
export const matches = (sql: string, pattern: string): string => `(${sql} REGEXP ${patternSql(pattern)})`;

/** `\x{00e9}` is a character to both ICU and PCRE. `\u00e9` is one only to ICU. */
export function patternSql(pattern: string): string {
  return quoteText(pattern.replace(/\\u(\w{4})|\\./g, (whole, code?: string) => (code ? `\\x{${code}}` : whole)));
}

/** The value as the other engines spell it, in utf8mb4, compared by its bytes. NULL for bytes. */
export function textOf({ raw, type, server }: Raw): string {
  return `(${fromBytes(isBytes(type) ? "NULL" : spelled(raw, type))} COLLATE ${exactCollation(server)})`;
}

function spelled(raw: string, { base, declared }: ColumnType): string {
  const isPadded = NUMBERS.includes(base) && declared.includes("zerofill");
  // Adding 0 would give a FLOAT the digits of a DOUBLE.
  if (isPadded && FLOATS.includes(base)) return rewritten(fromBytes(raw), "^0+(?=[0-9])", "");
  if (isPadded || base === "bit" || base === "year") return `${raw} + 0`;
  const hasFraction = [...DATES, "time"].includes(base) && /\([1-6]\)/.test(declared);
  return hasFraction ? `TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM ${raw}))` : raw;
}

/** MariaDB stores halves of surrogate pairs, and its patterns then match nothing. Node reads each as three U+FFFD. */
export function wellFormedBytes(sql: string): string {
  return rewritten(bytesOf(sql), String.raw`\xED[\xA0-\xBF][\x80-\xBF]`, "\uFFFD".repeat(3));
}

/**
 * Whether patterns can read the whole text. Past its limits MySQL fails the query, and where that happens would depend
 * on what the text holds. Those limits are global, so we can only keep within them.
 */
export function fitsPatterns(text: string, { product }: Server, cost: PatternCost): string {
  if (product === "MariaDB") return `LENGTH(${text}) <= ${cost.mostBytesOnMariadb}`;
  const within = (limit: string, share: string): string => `IF(${limit} = 0, ${LONGEST_ON_MYSQL}, ${limit} ${share})`;
  const time = within("@@global.regexp_time_limit", `* ${POINTS_IN_STEP} DIV ${cost.backtrackPoints}`);
  const stack = within("@@global.regexp_stack_limit", `DIV ${cost.stackBytes}`);
  return `CHAR_LENGTH(${text}) <= LEAST(${time}, ${stack}, @@max_allowed_packet DIV 8, ${LONGEST_ON_MYSQL})`;
}

/**
 * Text from the hex of its UTF-8, which like a literal has the connection's collation and yields to any column's. A
 * CAST would clash with a column of another collation, and COLLATE would overrule it.
 */
export function textFromHex(hex: string, type: ColumnType): string {
  // This empty text has the rank of VERSION(), which is above that of the bytes and below that of a column.
  return likeNeighbours(`CONCAT(LEFT(DATE_FORMAT('2000-01-01', VERSION()), 0), UNHEX(${hex}))`, type);
}

/**
 * Text that yields cannot meet a latin1 column, since it may hold what that cannot. So the mask of such a column gives
 * utf8mb3, which ranks above latin1 and below utf8mb4.
 */
export function likeNeighbours(text: string, { charset = "utf8mb4" }: ColumnType): string {
  return /^(utf|ucs2|gb18030)/.test(charset) ? text : `CONVERT(${text} USING utf8mb3)`;
}

/** CONCAT caps the declared length. That of a LONGTEXT would overflow to 0 on MariaDB, and a stored copy be empty. */
export const asText = (utf8: string, type: ColumnType): string => textFromHex(`HEX(CONCAT(${utf8}))`, type);
