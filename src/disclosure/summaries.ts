import type { ErrorAt, PolicyPath } from "../errors.ts";
import type { Role, SummaryRule } from "../policy/role.ts";
import type { Dialect } from "../sql/dialect.ts";
import {
  type DisclosedColumn,
  type DisclosedTable,
  type Measure,
  type Summary,
  type SummaryInput,
  tracedReads,
} from "./disclosure.ts";
import { publicEnumOf } from "./enum-labels.ts";
import { computedColumns, disclosedColumn, disclosedTable } from "./listed-table.ts";
import type { NameIndex } from "./name-index.ts";
import { withKeysOfTheirTime } from "./references.ts";
import { columnResolver, NameResolver } from "./resolve-names.ts";
import { followedFilters } from "./row-filters.ts";
import type { SourceRelation } from "./source-schema.ts";
import type { WrittenRule } from "./table-rules.ts";

const PEOPLE = "people";
/** Valid on every engine, so that a policy means the same on each. */
const PLAIN_NAME = /^[\p{L}_][\p{L}\p{M}\p{N}_]*$/u;
const LONGEST_NAME_BYTES = 63;
const MOST_COLUMNS = 100;
const AS_TEXT = { type: "text", family: "text", enumeration: undefined, unordered: false } as const;

interface Context {
  readonly relations: NameIndex<SourceRelation>;
  /** The role's tables. */
  readonly granted: readonly DisclosedTable[];
  /** All rules that the role and its ancestors write for each table, even if a later one drops it. */
  readonly everListed: ReadonlyMap<SourceRelation, readonly WrittenRule[]>;
  readonly dialect: Dialect;
  readonly errorAt: ErrorAt;
}

/** Each of the role's summaries, as one more table. */
export function discloseSummaries({ summaries, requiresRows }: Role, context: Context): DisclosedTable[] {
  const { relations, dialect, errorAt } = context;
  const taken = new Set<string>();
  return Object.entries(summaries).map(([name, rule]) => {
    const { path } = rule.layers.at(-1) as SummaryRule["layers"][number];
    checkName(name, path, taken, context);
    if (relations.findInPolicy(name) || dialect.isCatalog(name))
      throw errorAt(path, "the database has a table of that name, or keeps the name for itself. Choose another.");
    if (requiresRows && rule.layers.every(({ value }) => !value.rows)) {
      const ways =
        "Give it a condition, { via: COLUMN } or all. With all, the role's filter on its table still applies.";
      throw errorAt(path, `has no \`rows\`, and require_rows is set. ${ways}`);
    }
    return asTable(name, path, rule, summaryOf(rule, context), context);
  });
}

function checkName(name: string, path: PolicyPath, taken: Set<string>, { dialect, errorAt }: Context): void {
  if (!PLAIN_NAME.test(name) || Buffer.byteLength(name) > LONGEST_NAME_BYTES)
    throw errorAt(path, "a name here is up to 63 letters, digits or _, and starts with no digit.");
  if (taken.has(dialect.key(name))) throw errorAt(path, `"${name}" is taken. Choose another name.`);
  taken.add(dialect.key(name));
}

function summaryOf(rule: SummaryRule, context: Context): Summary {
  const { relations, everListed, dialect, errorAt } = context;
  const relation = new NameResolver(relations, errorAt, "table").one(rule.from.value, rule.from.path);
  if (relation.broken) throw errorAt(rule.from.path, `cannot be read: ${relation.broken}`);
  const own = rule.layers.map(({ value, role, path }) => ({ rule: value, role, path }));
  // The later of two with one name wins.
  const columns = [
    ...relation.columns.map((column) => disclosedColumn(column, { decidedBy: "summaries" })),
    ...computedColumns(relation, everListed.get(relation) ?? [], { naming: dialect, errorAt }),
    ...computedColumns(relation, own, { naming: dialect, errorAt }),
  ];
  const resolver = columnResolver({ columns }, dialect, errorAt);
  const input = (written: string, path: PolicyPath): SummaryInput => ({ column: resolver.one(written, path), path });

  const by = rule.by.value.map((name, at) => input(name, [...rule.by.path, at]));
  const measures = Object.entries(rule.measures.value).map(([name, { aggregate, column }]): Measure => {
    const path = [...rule.measures.path, name];
    if (column !== "*") return { name, aggregate, ...input(column, path) };
    if (aggregate === "count") return { name, aggregate, path };
    throw errorAt(path, `only count takes "*". Name a column for ${aggregate}.`);
  });
  const person = rule.person
    ? [input(rule.person.value, rule.person.path)]
    : primaryKeyOf(relation, columns, rule, errorAt);
  const isGroupedBy = ({ column }: SummaryInput): boolean => by.some((each) => each.column === column);
  if (person.every(isGroupedBy)) {
    const names = person.map(({ column }) => column.name).join(", ");
    throw errorAt(rule.by.path, `${names} tells persons apart, so every group would be one person, and left out.`);
  }

  const read = new Set([...by, ...person, ...measures].map(({ column }) => column));
  // It would not be shown, or checked. One that is inherited may have served a measure that this role replaces.
  const { rule: last, path: toLast } = own.at(-1) as WrittenRule;
  for (const [name, sql] of Object.entries(last.computed)) {
    if (sql === null || read.has(resolver.one(name, toLast))) continue;
    throw errorAt([...toLast, "computed", name], "is not used. Name it in `by`, `measures` or `person`.");
  }
  const { table, followed } = filtered(relation, own, context);
  const related = tracedReads(relation).flatMap(({ relation: name }) => {
    const source = relations.get(name);
    return source && everListed.has(source) ? filtered(source, [], context).table : [];
  });
  return {
    input: { ...table, path: rule.from.path, columns: columns.filter((column) => read.has(column)) },
    followed,
    related,
    by,
    person,
    isRowPerson: !rule.person,
    minGroup: rule.minGroup,
    measures,
  };
}

function primaryKeyOf(
  { name, withoutHeirs }: SourceRelation,
  columns: readonly DisclosedColumn[],
  { from }: SummaryRule,
  errorAt: ErrorAt,
): SummaryInput[] {
  const key = columns.filter(({ primaryKeyPosition }) => primaryKeyPosition > 0);
  // An heir may repeat its parent's key.
  if (key.length > 0 && !withoutHeirs) return key.map((column) => ({ column, path: from.path }));
  throw errorAt(
    from.path,
    `${name} has no primary key for all its rows. Add \`person\`: the column that tells persons apart.`,
  );
}

/** Dropping a table must not widen a summary of it, so every filter that was ever written applies, also along `via`. */
function filtered(
  relation: SourceRelation,
  own: readonly WrittenRule[],
  { everListed, relations, dialect, errorAt }: Context,
): ReturnType<typeof followedFilters> {
  const ruled = (source: SourceRelation, more: readonly WrittenRule[] = []) => {
    const columns = source.columns.map((column) => disclosedColumn(column, { decidedBy: "summaries" }));
    const rules = withKeysOfTheirTime(
      source,
      [...(everListed.get(source) ?? []), ...more],
      relations,
      dialect,
      errorAt,
    );
    return { table: { ...disclosedTable(source, columns), foreignKeys: rules.at(-1)?.foreignKeys ?? [] }, rules };
  };
  const parentCalled = (name: string): ReturnType<typeof ruled> | undefined => {
    const parent = relations.get(name);
    return parent && everListed.has(parent) ? ruled(parent) : undefined;
  };
  return followedFilters(ruled(relation, own), parentCalled, dialect, errorAt);
}

function asTable(
  name: string,
  path: PolicyPath,
  rule: SummaryRule,
  summary: Summary,
  context: Context,
): DisclosedTable {
  const { input, by, measures, minGroup } = summary;
  const { dialect, errorAt, granted } = context;
  if (by.length + measures.length > MOST_COLUMNS) throw errorAt(path, `has over ${MOST_COLUMNS} columns. Split it.`);
  const taken = new Set([PEOPLE]);
  for (const { column, path } of by) {
    if (taken.has(dialect.key(column.name)))
      throw errorAt(
        path,
        `the summary already has a column "${column.name}". Group by a computed one of another name.`,
      );
    taken.add(dialect.key(column.name));
  }
  for (const measure of measures) checkName(measure.name, measure.path, taken, context);

  const decision = { decidedBy: "summaries", decidedIn: rule.layers.at(-1)?.role, primaryKeyPosition: 0 } as const;
  // The names and comments of a table that is not listed are hidden.
  const listed = granted.find((table) => table.name === input.name);
  const publicEnums = granted.flatMap(({ columns }) => columns.flatMap((each) => publicEnumOf(each)?.sqlName ?? []));
  const groups = by.map(({ column: { computed, path, generatedFrom, isPartitionKey, ...column } }) => ({
    ...column,
    // A hidden enum's labels would name the groups that are left out.
    ...(column.enumeration && !publicEnums.includes(column.enumeration.sqlName) && AS_TEXT),
    ...decision,
    description: listed?.columns.find((each) => each.name === column.name)?.description,
  }));
  const number = (name: string, isCount: boolean, description: string): DisclosedColumn => {
    const [type, affinity] = isCount ? (["bigint", "INTEGER"] as const) : (["numeric", "NUMERIC"] as const);
    return { name, type, affinity, family: "number", nullable: name !== PEOPLE, description, ...decision };
  };
  const figures = measures.map(({ name, aggregate, column }) => {
    const isKnown = listed?.columns.some((each) => each.name === column?.name);
    const subject = !column
      ? "rows"
      : isKnown
        ? `the real ${input.name}.${column.name}`
        : column.computed
          ? "a computed value"
          : "real values";
    return number(name, aggregate === "count", `${aggregate} of ${subject}`);
  });
  const isGroup = ({ column }: { column: string }): boolean => groups.some((each) => each.name === column);
  return {
    name,
    sqlName: dialect.quoteName(name),
    kind: "summary",
    summary,
    path,
    description: [rule.description?.trim(), `A summary: ${whatIsLeftOut(minGroup)}`].filter(Boolean).join(" "),
    columns: [...groups, number(PEOPLE, true, "distinct persons in the group"), ...figures],
    foreignKeys: input.foreignKeys.filter(({ pairs }) => pairs.every(isGroup)),
    filters: input.filters,
    rows: input.rows,
    withholdsRows: input.withholdsRows,
    sealed: false,
  };
}

/** For the caller. It is said whether or not anything was left out, since that is hidden too. */
export function whatIsLeftOut(minGroup: number): string {
  return `groups of fewer than ${minGroup} people are left out, and a measure is NULL where fewer than ${minGroup} have a value.`;
}
