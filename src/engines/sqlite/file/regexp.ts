import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { LRUCache } from "lru-cache";

type Value = string | number | bigint | Uint8Array | null;

/** It quotes neither the pattern nor the text: in the owner's SQL, either may be hidden. */
const REGEXP_FAILED = "the REGEXP pattern is not valid, or is too complex for the text";

export const REGEXP_HINT =
  "Write a REGEXP pattern as in JavaScript, without flags: [0-9] for [[:digit:]], and lower(x) REGEXP for (?i).";

const SPACES = String.raw`\t-\r `;
const NOT_SPACES = String.raw`\0-\x08\x0e-\x1f!-\u{10ffff}`;

const patterns = new LRUCache<string, RegExp>({ max: 32, memoMethod: (pattern) => compile(pattern) });
/** Kept, because a statement does not keep its database from being collected. */
let scratch: DatabaseSyncInstance | undefined;
let castToText: StatementSyncInstance | undefined;

/** SQLite has the REGEXP operator, but leaves its function to the application. */
export function provideRegexp(database: DatabaseSyncInstance): void {
  database.function("regexp", { deterministic: true, useBigIntArguments: true }, (pattern: Value, value: Value) => {
    if (pattern === null || value === null) return null;
    const [source, text] = [textOf(pattern), textOf(value)];
    try {
      return patterns.memo(source).test(text) ? 1n : 0n;
    } catch {
      // Marked as SQLite marks a statement's own fault.
      throw Object.assign(new Error(REGEXP_FAILED), { code: "ERR_SQLITE_ERROR", errcode: 1 });
    }
  });
}

/**
 * JavaScript's strict mode, in which an unknown escape is an error and not a letter. As in the sqlite3 shell, `.`
 * matches a line break, `\s` is ASCII, a backslash may stand before any sign, and a lone `]` or `}` is itself.
 */
function compile(pattern: string): RegExp {
  const parts = /\\[pPu]\{\w+(?:=\w+)?\}|\\.|\[(\^?)(\]?(?:\\.|[^\\\]])*)\]|\{(\d*)(,?\d*)\}|[\]}]/gsu;
  const source = pattern.replace(parts, (part, negation?: string, members?: string, least?: string, most?: string) => {
    if (members !== undefined) return `[${negation}${classMembers(members)}]`;
    if (least !== undefined) return most ? `{${least || 0}${most}}` : part;
    if (part === "]" || part === "}") return `\\${part}`;
    return /^\\s$/i.test(part) ? `[${escaped(part)}]` : escaped(part);
  });
  return new RegExp(source, "su");
}

function classMembers(members: string): string {
  if (members === "" || members.includes("[:")) throw new SyntaxError("An empty or POSIX class would match wrongly.");
  return members.replace(/\\.|\]/gsu, (member) => (member === "]" ? "\\]" : escaped(member)));
}

function escaped(sequence: string): string {
  if (sequence === "\\s") return SPACES;
  if (sequence === "\\S") return NOT_SPACES;
  if (sequence === "\\a") return "\\x07";
  return /^\\[a-z\d]/i.test(sequence) ? sequence : `\\u{${sequence.codePointAt(1)?.toString(16)}}`;
}

function textOf(value: NonNullable<Value>): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString().split("\0", 1).join();
  if (typeof value !== "number") return String(value);
  // JavaScript writes 1 where SQLite writes 1.0.
  scratch ??= new DatabaseSync(":memory:");
  castToText ??= scratch.prepare("SELECT CAST(CAST(? AS REAL) AS TEXT) AS text");
  return castToText.get(value).text;
}
