import { type DisclosedColumn, type DisclosedTable, isPublic } from "../../disclosure/disclosure.ts";
import { addTo, listsBy } from "../../lists-by-key.ts";
import type { Join, Outline, Select, Source, Span, TableReference } from "../../sql/outline.ts";
import { conditionsOf, type Grammar, type Literal, type Operator } from "./conditions.ts";

export interface Lookup<Value> {
  readonly column: DisclosedColumn;
  readonly operator: Operator;
  /** Several only for `=`, which any of them satisfies. */
  readonly values: readonly Value[];
}

export interface TableColumn {
  readonly table: DisclosedTable;
  readonly column: DisclosedColumn;
}

/** How one engine compares. */
export interface LookupRules<Value extends Literal> extends Grammar<Value> {
  foldCase(name: string): string;
  /** Whether the column can be compared with these values beforehand. */
  takes(column: DisclosedColumn, values: readonly Value[]): boolean;
  /** Whether two equal values of these columns compare alike with each value that `carries`. */
  compareAlike(a: TableColumn, b: TableColumn): boolean;
  carries(value: Value): boolean;
}

/** A public column of one reference. There is one object for each. */
interface Key<Value> extends TableColumn {
  readonly reference: TableReference;
  readonly tests: Set<Omit<Lookup<Value>, "column">>;
  /** The keys whose rows matter only where they equal this one. */
  readonly followers: Key<Value>[];
}

/** No engine joins more. */
const MOST_SOURCES = 64;
/** For one column. More would narrow little, and each is copied to all its followers. */
const MOST_TESTS = 8;

/**
 * Conditions that a table's rows can be put to beforehand, without changing the answer.
 *
 * A row that fails a condition of WHERE is in no result, nor is the row of NULLs that an outer join may put in its
 * place. The same goes for ON, but for the side that an outer join keeps. And once `a` has only rows where `x = 5`,
 * the condition `a.x = b.y` says `b.y = 5`.
 */
export function findKeyLookups<Value extends Literal>(
  outline: Outline,
  tableOf: ReadonlyMap<TableReference, DisclosedTable>,
  rules: LookupRules<Value>,
): ReadonlyMap<TableReference, readonly Lookup<Value>[]> {
  const { foldCase } = rules;
  const keys = new Map<TableReference, Key<Value>[]>();
  const everySource = outline.selects.flatMap(({ sources }) => sources);
  const namesakes = listsBy(everySource, ({ name }) => name && foldCase(name));
  const byName = new Map(
    [...new Set(tableOf.values())].map((table) => [table, listsBy(table.columns, ({ name }) => foldCase(name))]),
  );
  const columnsOf = (source: Source | undefined): Map<string, DisclosedColumn[]> | undefined =>
    source?.kind === "table" ? byName.get(tableOf.get(source.table) as DisclosedTable) : undefined;

  function keyOf(source: Source | undefined, name: string): Key<Value> | undefined {
    const column = columnsOf(source)?.get(name)?.[0];
    if (source?.kind !== "table" || !column || !isPublic(column)) return undefined;
    const known = keys.get(source.table)?.find((key) => key.column === column);
    const table = tableOf.get(source.table) as DisclosedTable;
    const key: Key<Value> = known ?? { reference: source.table, table, column, tests: new Set(), followers: [] };
    if (!known) addTo(keys, source.table, key);
    return key;
  }

  /** What the name means among these sources of the select, if that is certain. */
  function bind(parts: readonly string[], sources: readonly Source[], { joins }: Select): Key<Value> | undefined {
    const [name, qualifier] = [foldCase(parts.at(-1) ?? ""), parts.at(-2)];
    if (qualifier !== undefined) {
      // The only source of that name may also be an outer query's.
      const all = namesakes.get(foldCase(qualifier)) ?? [];
      return keyOf(all.length === 1 ? all[0] : sources.find((source) => source.name === qualifier), name);
    }
    // Two columns of one name are an error, unless a join merges them. The name then means the left one.
    const at = sources.findIndex((source) => columnsOf(source)?.has(name));
    const merging = joins.filter(({ using, isNatural }) => using || isNatural);
    const mayBeOther = merging.some(({ type }) => type === "right") || !sources.slice(0, at).every(columnsOf);
    return merging.length > 0 && mayBeOther ? undefined : keyOf(sources[at], name);
  }

  function readSelect(select: Select): void {
    const { sources } = select;
    const isAmong = (key: Key<Value>, among: readonly Source[]): boolean =>
      among.some((source) => source.kind === "table" && source.table === key.reference);
    const link = (a: Key<Value> | undefined, b: Key<Value> | undefined, narrowed: readonly Source[]): void => {
      if (!a || !b || !rules.compareAlike(a, b)) return;
      if (isAmong(b, narrowed)) a.followers.push(b);
      if (isAmong(a, narrowed)) b.followers.push(a);
    };
    const readCondition = (span: Span | undefined, visible: readonly Source[], narrowed: readonly Source[]): void => {
      for (const condition of span ? conditionsOf(outline, span, rules) : []) {
        const key = bind(condition.name, visible, select);
        if ("equals" in condition) link(key, bind(condition.equals, visible, select), narrowed);
        else if (key && isAmong(key, narrowed) && key.tests.size < MOST_TESTS) {
          const { operator, values } = condition;
          if (rules.takes(key.column, values)) key.tests.add({ operator, values });
        }
      }
    };
    readCondition(select.where, sources, sources);
    for (const join of select.joins) {
      const [left, right] = [sources.slice(join.first, join.middle), sources.slice(join.middle, join.last)];
      const narrowed = narrowedBy(join, left, right);
      readCondition(join.on, [...left, ...right], narrowed);
      const shared = join.isNatural ? [...(columnsOf(right[0])?.keys() ?? [])] : (join.using ?? []);
      for (const name of shared) link(bind([name], left, select), bind([name], right, select), narrowed);
    }
  }

  for (const select of outline.selects) if (select.sources.length <= MOST_SOURCES) readSelect(select);
  carry([...keys.values()].flat(), rules.carries);
  const lookups = new Map<TableReference, Lookup<Value>[]>();
  for (const { reference, column, tests } of [...keys.values()].flat()) {
    for (const test of tests) addTo(lookups, reference, { column, ...test });
  }
  return lookups;
}

function narrowedBy({ type }: Join, left: readonly Source[], right: readonly Source[]): readonly Source[] {
  return { inner: [...left, ...right], left: right, right: left, full: [] }[type];
}

/** Copies each key's tests to its followers. */
function carry<Value>(keys: readonly Key<Value>[], carries: (value: Value) => boolean): void {
  const pending = keys.flatMap((key) =>
    [...key.tests].filter(({ values }) => values.every(carries)).map((test) => ({ key, test })),
  );
  // The list grows while it is read.
  for (const { key, test } of pending) {
    for (const follower of key.followers) {
      if (follower.tests.has(test) || follower.tests.size >= MOST_TESTS) continue;
      follower.tests.add(test);
      pending.push({ key: follower, test });
    }
  }
}
