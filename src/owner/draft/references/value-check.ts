import { type ErrorCode, Refusal } from "../../../errors.ts";
import type { Cell } from "../../../guard/query.ts";
import type { UnmaskedReader } from "../../unmasked-reader.ts";
import type { Parent } from "./parents.ts";

type Value = string | number;

/** How many of a column's sampled values the parent has. `unknown`: it is too large or too slow to tell. */
type Agreement = "all" | "nearly all" | "too few" | "unknown";

/** What earlier look-ups have told of one parent. */
interface Findings {
  readonly isPresent: Map<string, boolean>;
  /** It holds a value twice, so that nothing can reference it. */
  isNoKey?: boolean;
  /** It gave no answer in time, and is not asked again. */
  isSlow?: boolean;
  /** It has more rows than a scan reads. */
  isCutShort?: boolean;
}

const MOST_DANGLING_SHARE = 0.15;
/** A parent whose key has no index is read only this far. */
const MOST_SCANNED_ROWS = 50_000;
const SLOW_OR_LOCKED: readonly ErrorCode[] = ["RESOURCE_LIMIT", "DATABASE_UNAVAILABLE"];
const LIMITS = { timeout_ms: 5000 };

/** Without NULL and what stands for it where a column must have a value: 0, -1 and the empty text. */
export function keyValues(sample: readonly Cell[]): Value[] {
  const values = sample.filter((cell) => typeof cell === "string" || typeof cell === "number");
  return values.filter((value) => !/^(0|-1|)$/.test(String(value).trim()));
}

/** Looks values up in their parents, each value once. */
export class ValueCheck {
  readonly #reader: UnmaskedReader;
  readonly #findings = new Map<Parent, Findings>();

  constructor(reader: UnmaskedReader) {
    this.#reader = reader;
  }

  async agreement(values: readonly Value[], parent: Parent): Promise<Agreement> {
    const findings: Findings = this.#findings.get(parent) ?? { isPresent: new Map() };
    this.#findings.set(parent, findings);
    const isFound = (value: Value): boolean | undefined => findings.isPresent.get(comparable(value));
    const fresh = [...new Set(values)].filter((value) => isFound(value) === undefined);
    try {
      if (fresh.length > 0 && !findings.isSlow && !findings.isNoKey) await this.#lookUp(fresh, parent, findings);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // Such as a value that the parent's type cannot hold.
      if (!SLOW_OR_LOCKED.includes(error.code)) return "too few";
      findings.isSlow = true;
    }
    if (findings.isNoKey) return "too few";
    const dangling = values.filter((value) => !isFound(value));
    if (dangling.length === 0) return "all";
    const isFewRows = dangling.length <= Math.max(1, values.length * MOST_DANGLING_SHARE);
    // One common value, such as 1, must not outvote many that are missing.
    if (isFewRows && new Set(dangling).size <= new Set(values.filter(isFound)).size) return "nearly all";
    return findings.isSlow || findings.isCutShort ? "unknown" : "too few";
  }

  async #lookUp(values: readonly Value[], { table, key }: Parent, findings: Findings): Promise<void> {
    const { quoteName, placeholder } = this.#reader.dialect;
    const column = quoteName(key.name);
    const isIndexed = key.primaryKeyPosition === 1;
    const source = isIndexed
      ? table.sqlName
      : `(SELECT ${column} FROM ${table.sqlName} LIMIT ${MOST_SCANNED_ROWS}) AS p`;
    const list = values.map((_, at) => placeholder(at + 1)).join(", ");
    // One row more than there are values is enough to meet a repeat.
    const sql = `SELECT ${column} FROM ${source} WHERE ${column} IN (${list}) LIMIT ${values.length + 1}`;
    const { rows } = await this.#reader.query(sql, values, LIMITS);
    if (new Set(rows.map(String)).size < rows.length) findings.isNoKey = true;
    const found = new Set(rows.map(([cell]) => comparable(cell)));
    for (const value of values.map(comparable)) findings.isPresent.set(value, found.has(value));
    if (isIndexed || found.size === values.length || findings.isCutShort !== undefined) return;
    const counted = await this.#reader.query(`SELECT count(*) FROM ${source}`, [], LIMITS);
    findings.isCutShort = Number(counted.rows[0]?.[0]) === MOST_SCANNED_ROWS;
  }
}

/** The database has matched the two by its own collation, so they may differ in case or padding. */
function comparable(value: Cell | undefined): string {
  return String(value).trimEnd().toLowerCase();
}
