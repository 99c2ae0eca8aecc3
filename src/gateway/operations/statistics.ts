import type { DisclosedColumn, DisclosedTable } from "../../disclosure/disclosure.ts";
import { Refusal } from "../../errors.ts";
import type { Cell } from "../../guard/query.ts";
import { ScanTooLarge } from "../../guard/refusals.ts";
import type { Access, Operation } from "../operation.ts";
import { budgetOf, jsonBytes, mostThatFit } from "./budget.ts";
import { namedTable } from "./named-table.ts";
import { filterNotes } from "./notes.ts";

const COLUMNS_PER_SCAN = 200;
const TOP_VALUES = 5;
const LONGEST_VALUE_BYTES = 200;
/** Rows times columns. Sizes, not the clock, decide what is left out, so that twins give the same reply. */
const MOST_CELLS_TO_GROUP = 3_000_000;
const MOST_CELLS_TO_COMPARE = 40_000_000;
/** Where tables may be huge: the most rows to count, and what a statement may read to find the rows behind a filter. */
const MOST_ROWS_OF_HUGE_TABLE = 1_000_000;
const MOST_SCANNED_MB = 256;
/** There even a small query takes a good part of a second, and each column needs one. */
const ON_CLUSTER = { mostGrouped: 24, atOnce: 4 };

export interface ColumnStatistics {
  readonly column: string;
  readonly masked: boolean;
  null_count: number | null;
  distinct_count?: number;
  min?: Cell;
  max?: Cell;
  top_values?: { value: Cell; count: number }[];
}

export interface TableStatistics {
  readonly table: string;
  readonly row_count: number;
  /** Set when the table has more rows than `row_count`. */
  readonly has_more_rows?: true;
  readonly columns: readonly ColumnStatistics[];
  readonly notes?: readonly string[];
}

type Select = (sql: string) => Promise<Cell[][]>;

/** Made of ordinary guarded queries, so masks and row filters hold here as they do there. */
export function statistics(written: string): Operation<TableStatistics> {
  return {
    async perform(access) {
      const table = namedTable(written, access.disclosure);
      access.facts.tables = [table.name];
      return fit(await measure(access, table).catch(throwReworded), budgetOf(access.limits));
    },
  };
}

/** The caller wrote no query that it could narrow, and the limit may be this tool's own. */
function throwReworded(error: unknown): never {
  if (!(error instanceof ScanTooLarge)) throw error;
  const limit = error.maxScanMb === undefined ? "the cluster allows" : `${error.maxScanMb} MB`;
  throw new Refusal(
    "RESOURCE_LIMIT",
    `There are no statistics for this table, since they would read more than ${limit}.`,
    {
      hint: "Query the figures that you need, with a condition on a partition column if the table has one.",
    },
  );
}

async function measure(access: Access, table: DisclosedTable): Promise<TableStatistics> {
  const { limits, dialect } = access;
  const notes = new Set(filterNotes([table]));
  const select: Select = async (sql) => {
    const max_cell_bytes = Math.min(limits.max_cell_bytes, LONGEST_VALUE_BYTES);
    const max_scan_mb = Math.min(limits.max_scan_mb, MOST_SCANNED_MB);
    const result = await access.query(sql, [], { max_cell_bytes, max_scan_mb, max_rows: TOP_VALUES });
    if (result.firstCutRow !== undefined) notes.add("Long values are incomplete: they were cut and end in ….");
    for (const note of limits.max_staleness_ms > 0 ? result.notes : []) notes.add(note);
    return result.rows;
  };

  const counted = dialect.hasHugeTables
    ? `(SELECT 1 FROM ${table.sqlName} LIMIT ${MOST_ROWS_OF_HUGE_TABLE + 1})`
    : table.sqlName;
  const row_count = Number((await select(`SELECT count(*) FROM ${counted}`))[0]?.[0]);
  const shown = table.columns.filter(({ mask }) => !mask);
  const cells = row_count * shown.length;
  const isCompared = (column: DisclosedColumn): boolean =>
    cells <= MOST_CELLS_TO_COMPARE && !isBinary(column) && !column.unordered && column.computed === undefined;
  const columns = new Map<DisclosedColumn, ColumnStatistics>(
    table.columns.map((column) => [column, { column: column.name, masked: !!column.mask, null_count: null }]),
  );
  if (dialect.hasHugeTables && row_count > MOST_ROWS_OF_HUGE_TABLE) {
    notes.add(
      "The table has more rows than row_count, and was not read to its end, so there are no figures for its columns. " +
        "Query those that you need, with a condition on a partition column if it has one.",
    );
    const counts = { row_count: MOST_ROWS_OF_HUGE_TABLE, has_more_rows: true } as const;
    return { table: table.name, ...counts, columns: [...columns.values()], notes: [...notes] };
  }

  for (let start = 0; start < shown.length; start += COLUMNS_PER_SCAN) {
    const batch = shown.slice(start, start + COLUMNS_PER_SCAN);
    const aggregates = batch.map((column) => {
      const name = dialect.quoteName(column.name);
      return `count(*) - count(${name}), ${isCompared(column) ? `min(${name}), max(${name})` : "NULL, NULL"}`;
    });
    const [row = []] = await select(`SELECT ${aggregates.join(", ")} FROM ${table.sqlName}`);
    for (const [at, column] of batch.entries()) {
      const [nulls, min, max] = row.slice(at * 3);
      Object.assign(columns.get(column) ?? {}, { null_count: Number(nulls) }, isCompared(column) && { min, max });
    }
  }
  const { mostGrouped, atOnce } = dialect.hasHugeTables ? ON_CLUSTER : { mostGrouped: COLUMNS_PER_SCAN, atOnce: 1 };
  if (cells > MOST_CELLS_TO_GROUP || shown.length > mostGrouped) {
    const left = `${cells > MOST_CELLS_TO_COMPARE ? "min, max, " : ""}distinct counts and top values`;
    notes.add(`The table is large, so ${left} are left out. Query them for the columns you need.`);
  } else {
    const waiting = shown.filter((each) => !isBinary(each));
    const addFrequencies = async (column: DisclosedColumn): Promise<unknown> =>
      Object.assign(columns.get(column) ?? {}, await frequencies(select, table, dialect.quoteName(column.name)));
    while (waiting.length > 0) await Promise.all(waiting.splice(0, atOnce).map(addFrequencies));
  }
  return { table: table.name, row_count, columns: [...columns.values()], notes: [...notes] };
}

/** The affinity rules out a type that is only named like one, such as `binary_double`. */
const isBinary = ({ family, affinity }: DisclosedColumn): boolean => family === "binary" && affinity === "BLOB";

async function frequencies(select: Select, table: DisclosedTable, name: string): Promise<Partial<ColumnStatistics>> {
  const rows = await select(
    `SELECT ${name}, count(*), count(*) OVER () FROM ${table.sqlName} WHERE ${name} IS NOT NULL ` +
      `GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ${TOP_VALUES}`,
  ).catch((error) => {
    // Some types cannot be grouped, and a computed column's type is not known.
    if (!(error instanceof Refusal && error.code === "QUERY_FAILED")) throw error;
  });
  if (!rows) return {};
  const top_values = rows.map(([value = null, count]) => ({ value, count: Number(count) }));
  const hasRepeats = top_values.some(({ count }) => count > 1);
  return { distinct_count: Number(rows[0]?.[2] ?? 0), ...(hasRepeats && { top_values }) };
}

function fit({ notes = [], ...whole }: TableStatistics, budget: number): TableStatistics {
  const build = (columns: readonly ColumnStatistics[], ...more: string[]): TableStatistics => ({
    ...whole,
    columns,
    ...(notes.length + more.length > 0 && { notes: [...notes, ...more] }),
  });
  if (jsonBytes(build(whole.columns)) <= budget) return build(whole.columns);
  const counts = whole.columns.map(({ min, max, top_values, ...column }) => column);
  const first = (count: number): TableStatistics =>
    build(
      counts.slice(0, count),
      `The result is incomplete: it holds counts only, for ${count} of ${counts.length} columns. Query the rest.`,
    );
  return first(mostThatFit(counts.length, budget, first));
}
