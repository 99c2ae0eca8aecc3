import type { DisclosedColumn, DisclosedTable, Summary } from "../../../disclosure/disclosure.ts";
import { inputName, type SummaryWriter, summarySql } from "../../../guard/summary-sql.ts";
import { type SummaryFault, typeFault } from "../../server/summary-types.ts";
import { qualifiedSql, quoteName } from "../names.ts";
import type { Catalog } from "../schema/catalog.ts";
import { type ColumnType, canBeGrouped, DATES, FLOATS, INTEGERS, scalarOf, TEXTS } from "../schema/types.ts";

/** Equal values of these types are the same text. */
const OF_ONE_SPELLING = [...INTEGERS, ...DATES, "bool", "uuid", "enum", "time", "money", "bytea"];
/** Such as a and A, or 1.0 and 1.00. */
const OF_MANY_SPELLINGS = [...TEXTS, ...FLOATS, "citext", "numeric", "interval", "jsonb", "inet", "cidr"];
const SUMMABLE = [...INTEGERS, ...FLOATS, "numeric", "money", "bool"];

/** Undefined for a computed column that is not vetted yet. */
function typeOf(column: DisclosedColumn, { input }: Summary, catalog: Catalog): ColumnType | undefined {
  if (column.computed !== undefined) return catalog.computedTypes.get(column);
  return catalog.relationOf(input).columns.get(column.name)?.type;
}

/** Why the summary cannot work, as far as the types are known. */
export function summaryFault(summary: Summary, catalog: Catalog): SummaryFault | undefined {
  const isOneOf = (names: readonly string[]) => (type: ColumnType) => names.includes(scalarOf(type));
  const fits = {
    by: isOneOf([...OF_ONE_SPELLING, ...OF_MANY_SPELLINGS]),
    person: canBeGrouped,
    sum: isOneOf(SUMMABLE),
  };
  return typeFault(summary, (column, use) => {
    const type = typeOf(column, summary, catalog);
    if (!type || fits[use](type)) return undefined;
    return column.computed === undefined ? column.type : `${type.baseRow?.name ?? "a row"}${type.isArray ? "[]" : ""}`;
  });
}

/**
 * One row, with an array for each column of the summary. `input` names a CTE that has the columns of its input, called
 * by their position. Call it only if there is no `summaryFault`.
 */
export function packedSummary(table: DisclosedTable, input: string, catalog: Catalog): string {
  const summary = table.summary as Summary;
  const nameOf = (column: DisclosedColumn): string => `input.${inputName(summary, column)}`;
  const { outputs, grouping } = summarySql(summary, nameOf, writerFor(table, catalog));
  const names = outputs.map((_, at) => `figure${at}`);
  const order = `ORDER BY ${[...names.slice(0, summary.by.length), 'ROW(shown.*)::text COLLATE "C"']}`;
  const arrays = names.map((name) => `pg_catalog.array_agg(${name} ${order}) AS ${name}`);
  return `SELECT ${arrays} FROM (SELECT ${outputs} FROM ${input} AS input ${grouping}) AS shown (${names})`;
}

/**
 * The summary's rows again. The planner cannot see into arrays, so it knows nothing of the groups that were left out, not
 * even their number. It assumes that generate_subscripts gives 1,000 rows, and that keeps it from nested loops.
 */
export function unpackedSummary({ columns }: DisclosedTable, packed: string): string {
  const unpacked = columns.map((_, at) => `pg_catalog.unnest(figure${at}) AS figure${at}`);
  const named = columns.map(({ name }, at) => `figure${at} AS ${quoteName(name)}`);
  return `SELECT ${named} FROM (SELECT ${unpacked}, pg_catalog.generate_subscripts(figure0, 1) FROM ${packed} OFFSET 0) AS shown`;
}

function writerFor({ summary, columns }: DisclosedTable, catalog: Catalog): SummaryWriter {
  const typed = (column: DisclosedColumn): ColumnType => typeOf(column, summary as Summary, catalog) as ColumnType;
  // The order of floats decides their last digits.
  const ofFloats = (name: string, number: string): string => `pg_catalog.${name}(${number} ORDER BY ${number})`;
  // The digits after a numeric's point are those of one person's value, and would decide those of a quotient.
  const exactSum = (number: string): string => `pg_catalog.trim_scale(pg_catalog.sum(${number})::numeric)`;
  return {
    count: "pg_catalog.count",
    groupValue(value, column) {
      const { base, baseRow } = typed(column);
      const isHiddenEnum = base === "enum" && !columns.find(({ name }) => name === column.name)?.enumeration;
      if (isHiddenEnum) return `${value}::text`;
      // CASE gives a domain's base type, so that no literal of the caller's meets the domain's checks.
      if (OF_ONE_SPELLING.includes(base)) return `CASE WHEN true THEN ${value} END`;
      const first = `pg_catalog.min(pg_catalog.concat(${value}) COLLATE "C") FILTER (WHERE ${value} IS NOT NULL)`;
      const type = qualifiedSql(baseRow?.schema ?? "", baseRow?.name ?? "");
      // By way of JSON it loses the collation "C", and CASE gives it the value's own again.
      return `CASE WHEN false THEN ${value} ELSE (pg_catalog.to_jsonb(${first}) #>> '{}'::text[])::${type} END`;
    },
    number(value, column) {
      const { base } = typed(column);
      if (INTEGERS.includes(base)) return value;
      if (base === "bool") return `${value}::int4`;
      // Within these bounds nothing overflows. They leave out NaN too, which counts as larger than any number.
      const number = `${value}::${FLOATS.includes(base) ? "float8" : "numeric"}`;
      return `CASE WHEN ${number} BETWEEN -1e100 AND 1e100 THEN ${number} END`;
    },
    sum(number, column) {
      const { base } = typed(column);
      if (FLOATS.includes(base)) return ofFloats("sum", number);
      return base === "numeric" ? exactSum(number) : `pg_catalog.sum(${number})`;
    },
    avg: (number, column) =>
      FLOATS.includes(typed(column).base)
        ? ofFloats("avg", number)
        : `pg_catalog.trim_scale(${exactSum(number)} / pg_catalog.count(${number})::numeric)`,
  };
}
