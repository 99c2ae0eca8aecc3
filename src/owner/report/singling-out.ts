import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import { isReference } from "../../disclosure/source-schema.ts";
import { Refusal } from "../../errors.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { isExactPseudonym } from "../../masks/mask.ts";
import type { Dialect } from "../../sql/dialect.ts";
import { variablesIn } from "../../sql/variables.ts";
import { factsOf } from "../draft/judge/column-facts.ts";
import { subjectOf } from "../draft/judge/table-subject.ts";
import type { UnmaskedReader } from "../unmasked-reader.ts";
import { type Trait, traitsOf } from "./traits.ts";

export const MOST_ROWS = 50_000;
/** A finding needs this share of a table's rows to be alone. */
export const LEAST_SHARE = 0.05;
export const MOST_TRAITS = 40;
const TIMEOUT_MS = 10_000;

/** Of `rows` rows, `alone` have values of these traits that no other row has. */
export interface SingledOut {
  readonly traits: readonly Trait[];
  readonly alone: number;
  readonly rows: number;
}

export interface PeopleTable {
  readonly table: DisclosedTable;
  /** The worst first. */
  readonly findings: readonly SingledOut[];
  /** False when a count failed or took too long, and the rest was left. */
  readonly isComplete: boolean;
  /** False for an empty table, and for one without a readable value: having no finding there proves nothing. */
  readonly hadValues: boolean;
  readonly isSampled: boolean;
  /** It has more than `MOST_TRAITS`. */
  readonly hasUntriedTraits: boolean;
}

/** Counts, for each table of people, the rows that one readable value sets apart. No value leaves the database. */
export async function findSinglingOut(
  view: RoleView,
  reader: UnmaskedReader,
  onTable: (name: string) => void,
): Promise<PeopleTable[]> {
  const tables = view.disclosure.tables.items;
  const countable = tables.map((table) => forCounting(table, reader.dialect));
  reader.lookThrough(countable, "any key shows which pseudonyms are equal");
  const examined: PeopleTable[] = [];
  for (const table of tables.filter(holdsPeople)) {
    onTable(table.name);
    examined.push(await examine(table, traitsOf(table, view.disclosure, MOST_TRAITS + 1), reader));
  }
  return examined.sort((left, right) => (right.findings[0]?.alone ?? 0) - (left.findings[0]?.alone ?? 0));
}

function holdsPeople(table: DisclosedTable): boolean {
  const facts = table.columns.map((column) => factsOf(column, [], isReference(table, column.name)));
  return subjectOf(table.name, facts).about === "people";
}

/** The table as the role sees it, but without exact pseudonyms, a sealed copy, or the row filters that need variables. */
function forCounting(table: DisclosedTable, dialect: Dialect): DisclosedTable {
  // They join as their values do.
  const columns = table.columns.map((column) =>
    isExactPseudonym(column.mask) ? { ...column, mask: undefined } : column,
  );
  // Each rule is judged alone: an inherited one holds for every caller, though the role adds one with a variable.
  const filters = table.filters.flatMap((filter) =>
    filter.kind !== "all" && variablesIn(filter.sql, dialect).length === 0 ? filter : [],
  );
  // The line break ends a comment.
  const rows = filters.map(({ sql }) => `(${sql}\n)`).join(" AND ") || undefined;
  return { ...table, columns, filters, rows, sealed: false };
}

async function examine(table: DisclosedTable, traits: readonly Trait[], reader: UnmaskedReader): Promise<PeopleTable> {
  const findings: SingledOut[] = [];
  let [hadValues, isSampled] = [false, false];
  const singlesOut = async (together: readonly Trait[]): Promise<boolean> => {
    const limits = { timeout_ms: TIMEOUT_MS, seal_timeout_ms: TIMEOUT_MS };
    const result = await reader.query(countingSql(table, together, reader.dialect), [], limits);
    const [rows = 0, alone = 0, values = 0] = (result.rows[0] ?? []).map(Number);
    hadValues ||= values > 0;
    isSampled ||= rows >= MOST_ROWS;
    const isFinding = alone > 0 && alone >= rows * LEAST_SHARE;
    if (isFinding) findings.push({ traits: together, alone, rows });
    return isFinding;
  };
  let isComplete = true;
  try {
    const harmlessAlone: Trait[] = [];
    for (const trait of traits.slice(0, MOST_TRAITS)) {
      if (!(await singlesOut([trait])) && trait.path.length === 0) harmlessAlone.push(trait);
    }
    if (harmlessAlone.length > 1) await singlesOut(harmlessAlone);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    isComplete = false;
  }
  findings.sort((left, right) => right.alone - left.alone);
  return { table, findings, isComplete, hadValues, isSampled, hasUntriedTraits: traits.length > MOST_TRAITS };
}

/** `traits` share one path. A row whose traits are all NULL never counts as alone. */
function countingSql(table: DisclosedTable, traits: readonly Trait[], { quoteName, textType }: Dialect): string {
  const path = traits[0]?.path ?? [];
  const names = traits.map(({ column }) => quoteName(column.name));
  const read = path[0]?.keys.map((key) => quoteName(key.column)) ?? names;
  const joins = path.map(({ parent, keys }, at) => {
    const pairs = keys.map((key) => `t${at + 1}.${quoteName(key.referencedColumn)} = t${at}.${quoteName(key.column)}`);
    return `LEFT JOIN ${parent.sqlName} AS t${at + 1} ON ${pairs.join(" AND ")}`;
  });
  const values = traits.map(({ column }) => {
    const value = `t${path.length}.${quoteName(column.name)}`;
    // PostgreSQL cannot group json.
    return column.mask?.kind === "json_keys" ? `CAST(${value} AS ${textType})` : value;
  });
  return `SELECT sum(members), sum(CASE WHEN members = 1 AND filled > 0 THEN 1 ELSE 0 END), sum(filled) FROM (
    SELECT count(*) AS members, ${values.map((value) => `count(${value})`).join(" + ")} AS filled
    FROM (SELECT ${read.join(", ")} FROM ${table.sqlName} LIMIT ${MOST_ROWS}) AS t0 ${joins.join(" ")}
    GROUP BY ${values.join(", ")}) AS alike`;
}
