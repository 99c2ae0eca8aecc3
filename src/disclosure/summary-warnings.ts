import { lineOf, type Role } from "../policy/role.ts";
import { variablesIn } from "../sql/variables.ts";
import { type DisclosedTable, readsValue, type Summary, tracedReads } from "./disclosure.ts";
import { maskByNameOf } from "./masks-by-name.ts";
import { hasSensitiveName } from "./sensitive-names.ts";
import { isReference } from "./source-schema.ts";
import { type Applied, subtractionWarnings } from "./subtraction-warnings.ts";
import { conditionsLacking } from "./summary-reads.ts";
import { type Warning, warning } from "./warning.ts";

/** Where a summary shows more than its writer would expect. */
export function summaryWarnings(role: Role, applied: Applied): Warning[] {
  if (applied.summaries.length === 0) return [];
  return [
    ...subtractionWarnings(applied),
    ...applied.summaries.flatMap((table) => [
      ...unmaskedGroups(table, role, applied),
      ...pastFilters(table, applied),
      ...ofLostTable(table, role, applied),
    ]),
  ];
}

/** To count people by a hidden trait is what a summary is for. A name, or a value that is masked in part, is no such trait. */
function unmaskedGroups({ name, summary }: DisclosedTable, role: Role, { granted, dialect }: Applied): Warning[] {
  const { input, by, minGroup } = summary as Summary;
  const sources = [input.name, ...tracedReads(input).map(({ relation }) => relation)];
  const listed = sources.flatMap((source) => granted.find((table) => table.name === source)?.columns ?? []);
  return by.flatMap(({ column }) => {
    if (column.computed !== undefined) return [];
    const own = listed.find((each) => each.name === column.name);
    if (own && !own.mask) return [];
    const mask = own?.mask ?? maskByNameOf(role, dialect)(input, column.name)?.mask;
    const isMaskedInPart = mask && readsValue({ ...column, mask });
    if (!isMaskedInPart && !hasSensitiveName(column, isReference(input, column.name))) return [];
    return warning(
      "mask undone",
      `${name}.${column.name}`,
      `${name}.${column.name} shows each value of ${input.name}.${column.name} that ${minGroup} people share, unmasked. ` +
        "Group by a computed column that gives less of it.",
    );
  });
}

/** A view may call the columns otherwise, so a filter also counts as repeated if the summary's uses its variables. */
function pastFilters({ name, summary, rows = "" }: DisclosedTable, { dialect }: Applied): Warning[] {
  const { input, related } = summary as Summary;
  const used = variablesIn(rows, dialect);
  const isRepeated = (sql: string): boolean => {
    const variables = variablesIn(sql, dialect);
    return variables.length > 0 && variables.every((each) => used.includes(each));
  };
  return related
    .filter((table) => !conditionsLacking(input, table).every(isRepeated))
    .map((table) =>
      warning(
        "filter undone",
        name,
        `${name} sums up ${input.name}, which reads rows of ${table.name} past its filter. Repeat that filter in the summary's \`rows\`.`,
      ),
    );
}

/** A role that gives up a table may have overlooked an inherited summary of it. */
function ofLostTable({ name, summary }: DisclosedTable, role: Role, { granted, relations }: Applied): Warning[] {
  const { input } = summary as Summary;
  const line = lineOf(role).map((each) => each.role);
  const lastWriter = line.findIndex((each) => each.name === role.summaries[name]?.layers.at(-1)?.role);
  const givenUp = line.slice(lastWriter + 1).flatMap((each) => [...each.droppedTables, ...each.deniedTables]);
  const isLost = givenUp.some((written) => relations.findInPolicy(written)?.name === input.name);
  if (!isLost || granted.some((table) => table.name === input.name)) return [];
  return [
    warning(
      "idle rule",
      name,
      `This role gives up ${input.name}, but inherits the summary ${name} of it. ` +
        `Under \`summaries\`, write ${name}: null to drop it, or ${name}: {} to keep it.`,
    ),
  ];
}
