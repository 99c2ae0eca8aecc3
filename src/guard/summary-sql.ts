import type { DisclosedColumn, Summary } from "../disclosure/disclosure.ts";

/**
 * How an engine adds up. Each function takes SQL for a raw value. No value may make the result fail, which would tell of
 * a group that is left out, and the order of the rows must not show in it.
 */
export interface SummaryWriter {
  /** Which of the values that are equal in a group, such as a and A, stands for it. */
  groupValue(value: string, column: DisclosedColumn): string;
  /** The value, or NULL if it cannot be added up. A person with such a value has none. */
  number(value: string, column: DisclosedColumn): string;
  sum(number: string, column: DisclosedColumn): string;
  avg(number: string, column: DisclosedColumn): string;
  /** As the engine calls its own count(). */
  readonly count: string;
}

/** A name for a column of the summary's input that needs no quotes. */
export function inputName({ input }: Summary, column: DisclosedColumn): string {
  return `input${input.columns.findIndex(({ name }) => name === column.name)}`;
}

/**
 * The one place, for all engines, that applies a summary's minimum. `nameOf` gives SQL for a column of its input.
 * `outputs` are the summary's columns in their order, and `grouping` follows the FROM clause.
 */
export function summarySql(
  { by, person, isRowPerson, minGroup, measures }: Summary,
  nameOf: (column: DisclosedColumn) => string,
  writer: SummaryWriter,
): { outputs: string[]; grouping: string } {
  const { count } = writer;
  const key = person.map(({ column }) => nameOf(column));
  const personsWith = (...values: string[]): string => {
    const hasAll = [...key, ...values].map((value) => `${value} IS NOT NULL`).join(" AND ");
    return `${count}(${isRowPerson ? "" : "DISTINCT "}CASE WHEN ${hasAll} THEN ${key[0]} END)`;
  };
  const figures = measures.map(({ aggregate, column }) => {
    if (!column) return `${count}(*)`;
    const value = aggregate === "count" ? nameOf(column) : writer.number(nameOf(column), column);
    const figure = aggregate === "count" ? `${count}(${value})` : writer[aggregate](value, column);
    return `CASE WHEN ${personsWith(value)} >= ${minGroup} THEN ${figure} END`;
  });
  const groups = by.map(({ column }) => nameOf(column));
  return {
    outputs: [...by.map(({ column }) => writer.groupValue(nameOf(column), column)), personsWith(), ...figures],
    grouping: `${groups.length > 0 ? `GROUP BY ${groups} ` : ""}HAVING ${personsWith()} >= ${minGroup}`,
  };
}
