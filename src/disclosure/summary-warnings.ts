import { MASKS } from "../masks/table.ts";
import { lineOf, type Role } from "../policy/role.ts";
import type { Dialect } from "../sql/dialect.ts";
import { type DisclosedColumn, type DisclosedTable, readsValue, type Summary, tracedReads } from "./disclosure.ts";
import type { NameIndex } from "./name-index.ts";
import type { SourceRelation } from "./source-schema.ts";
import { shownInputs, storedBehind } from "./summary-reads.ts";

interface Applied {
  readonly granted: readonly DisclosedTable[];
  readonly summaries: readonly DisclosedTable[];
  readonly relations: NameIndex<SourceRelation>;
  readonly dialect: Dialect;
}

/** A column that a caller can read, with the stored values that it rests on, each as `table.column`. */
interface Reader {
  readonly label: string;
  readonly table: DisclosedTable;
  readonly column: DisclosedColumn;
  readonly isMeasure: boolean;
  readonly values: readonly string[];
}

/** Where a summary shows more than its minimum seems to allow. */
export function summaryWarnings(role: Role, applied: Applied): string[] {
  const { granted, summaries } = applied;
  if (summaries.length === 0) return [];
  const reader = (table: DisclosedTable, name: string, column: DisclosedColumn, isMeasure: boolean): Reader => {
    const values = valuesBehind(column, table.summary?.input.name ?? table.name, applied);
    return { label: `${table.name}.${name}`, table, column, isMeasure, values };
  };
  const ofSummaries = summaries.flatMap((table) =>
    shownInputs(table.summary as Summary).map(({ name, column, isMeasure }) => reader(table, name, column, isMeasure)),
  );
  const ofTables = granted.flatMap((table) =>
    table.columns.filter(readsValue).map((column) => reader(table, column.name, column, false)),
  );
  return [
    ...ofSummaries.flatMap((each, at) => [
      ...besideSummary(each, ofSummaries.slice(0, at), ofTables),
      ...(each.isMeasure ? besideColumn(each, ofTables) : unmaskedGroups(each, granted)),
    ]),
    ...summaries.flatMap((table) => [...pastFilter(table, granted), ...ofLostTable(table, role, applied)]),
  ];
}

/** Through a view, a column is taken to be the one of its name, if there is one. Else it may rest on any. */
function valuesBehind(column: DisclosedColumn, table: string, { relations, dialect }: Applied): string[] {
  const relation = relations.get(table) as SourceRelation;
  return storedBehind(column, relation.columns, dialect).flatMap((name) => {
    const reads = tracedReads(relation);
    const isPassedOn = reads.some(({ columns }) => columns.includes(name));
    const beneath = reads.flatMap(({ relation, columns }) =>
      columns.flatMap((each) => (each === name || (!isPassedOn && !isOwnName(each)) ? `${relation}.${each}` : [])),
    );
    return [`${table}.${name}`, ...beneath];
  });

  function isOwnName(name: string): boolean {
    return relation.columns.some((each) => each.name === name);
  }
}

const sharedValue = (one: Reader, other: Reader): string | undefined =>
  one.values.find((value) => other.values.includes(value));

const isShownWhole = ({ column }: Reader): boolean => !column.mask && column.computed === undefined;

function besideSummary(one: Reader, earlier: readonly Reader[], ofTables: readonly Reader[]): string[] {
  return earlier.flatMap((other) => {
    // The sum and the average of one column, in the same groups, tell no more than each other.
    const isSameFigure =
      one.table === other.table && (one.column === other.column || !(one.isMeasure && other.isMeasure));
    const value = isSameFigure ? undefined : sharedValue(one, other);
    if (!value || ofTables.some((each) => isShownWhole(each) && each.values[0] === value)) return [];
    return (
      `${other.label} and ${one.label} both rest on ${value}. Subtracting one from the other can give a figure for ` +
      "fewer people than the minimum, even for one. Keep one of the two, or give them to different roles."
    );
  });
}

function besideColumn(measure: Reader, ofTables: readonly Reader[]): string[] {
  return ofTables.flatMap((other) => {
    const value = sharedValue(measure, other);
    if (!value) return [];
    const { mask } = other.column;
    const part =
      mask && MASKS[mask.kind].reveals === "presence" ? "who has a value" : isShownWhole(other) ? "" : "a part";
    return (
      `${measure.label} rests on ${value}, and ${other.label} shows ${part ? `${part} of it` : "it"} row by row. ` +
      `With that, subtraction can undo the minimum. Hide ${other.label}, or drop the measure.`
    );
  });
}

function unmaskedGroups({ table, column, label }: Reader, granted: readonly DisclosedTable[]): string[] {
  const { input, minGroup } = table.summary as Summary;
  const listed = granted.find(({ name }) => name === input.name)?.columns.find(({ name }) => name === column.name);
  // To count people by a hidden trait is what a summary is for. A value that is masked in part was meant to stay so.
  if (!listed?.mask || !(readsValue(listed) || listed.decidedBy === "sensitive name")) return [];
  return [
    `${label} shows each value of the masked ${input.name}.${column.name} that ${minGroup} people share, unmasked. ` +
      "To show less, group by a computed column.",
  ];
}

function pastFilter({ name, summary, rows }: DisclosedTable, granted: readonly DisclosedTable[]): string[] {
  const { input } = summary as Summary;
  const beneath = tracedReads(input).map(({ relation }) => relation);
  const filtered = granted.find((table) => beneath.includes(table.name) && table.rows !== undefined);
  if (!filtered || rows !== undefined) return [];
  return [
    `${name} sums up ${input.name}, which reads every row of ${filtered.name}, past its filter. Give it \`rows\`.`,
  ];
}

/** A role that gives up a table may have overlooked an inherited summary of it. */
function ofLostTable({ name, summary }: DisclosedTable, role: Role, { granted, relations }: Applied): string[] {
  const { input } = summary as Summary;
  const line = lineOf(role).map((each) => each.role);
  const lastWriter = line.findIndex((each) => each.name === role.summaries[name]?.layers.at(-1)?.role);
  const givenUp = line.slice(lastWriter + 1).flatMap((each) => [...each.droppedTables, ...each.deniedTables]);
  const isLost = givenUp.some((written) => relations.findInPolicy(written)?.name === input.name);
  if (!isLost || granted.some((table) => table.name === input.name)) return [];
  return [
    `This role gives up ${input.name}, but inherits the summary ${name} of it. ` +
      `Under \`summaries\`, write ${name}: null to drop it, or ${name}: {} to keep it.`,
  ];
}
