import type { ColumnRef } from "libpg-query";
import type { DisclosedColumn } from "../../../disclosure/disclosure.ts";
import { addTo } from "../../../lists-by-key.ts";
import type { TableRead } from "../guard/table-reads.ts";
import { partsOf } from "../guard/tree.ts";

/** Stands for a name, or for any number of columns, that cannot be told without types. */
export const UNKNOWN = "";

/** A column of one table in one FROM clause. */
export interface Origin {
  readonly read: TableRead;
  readonly column: DisclosedColumn;
  /** How many tables the query names before this one. */
  readonly position: number;
}

/** A column of a table, subquery or join in FROM. */
export interface Column {
  readonly name: string;
  /** Set while it is still the table's own column, and has not passed through a subquery. */
  readonly origin?: Origin;
  /** USING has merged it with another, and may have given it that one's type. */
  readonly mayBeRetyped?: boolean;
  /** The columns whose values it passes on unchanged. */
  readonly from?: readonly Column[];
}

/** A table, subquery, function or named join in FROM. */
interface Item {
  readonly name: string | undefined;
  readonly columns: readonly Column[];
  readonly read?: TableRead;
}

/** What a column reference refers to: one column, a star, or a whole row. */
export interface Meaning {
  readonly kind: "column" | "star" | "row";
  readonly columns: readonly Column[];
  /** The table that it names, if it names one. */
  readonly read?: TableRead;
  /** The row's columns, if it has none of that name: `t.name` then calls the function `name` on the whole row. */
  readonly calledOn?: readonly Column[];
  /** It names the table with its schema. Without the schema, it would mean another table of the same name. */
  readonly needsSchema?: boolean;
}

/** One level of a query: the names that its FROM clause gives, and the level around it. */
export interface QueryLevel {
  readonly names: Namespace;
  readonly outer: QueryLevel | undefined;
}

/** What a FROM clause, or a part of one, makes visible. It grows in place, so a long join is not copied each time. */
export class Namespace {
  readonly reads: TableRead[] = [];
  /** What a bare name means. */
  readonly byName = new Map<string, Column>();
  readonly #items = new Map<string | undefined, (Item & { byName: ReadonlyMap<string, Column> })[]>();
  #columns: Column[] = [];
  /** What USING puts before `#columns`, the last join's first. */
  #merged: (readonly Column[])[] = [];
  readonly #replaced = new Set<Column>();

  static of(item: Item): Namespace {
    const names = new Namespace();
    names.addItem(item);
    names.#add(item.columns);
    if (item.read) names.reads.push(item.read);
    return names;
  }

  /** What * gives. */
  get star(): readonly Column[] {
    if (this.#merged.length === 0) return this.#columns;
    this.#columns = [...this.#merged.reverse().flat(), ...this.#columns].filter((each) => !this.#replaced.has(each));
    this.#merged = [];
    return this.#columns;
  }

  addItem(item: Item): void {
    const byName = new Map(item.columns.toReversed().map((column) => [column.name, column]));
    addTo(this.#items, item.name, { ...item, byName });
  }

  absorb(right: Namespace): void {
    for (const [name, items] of right.#items) for (const item of items) addTo(this.#items, name, item);
    this.reads.push(...right.reads);
    this.#add(right.star);
  }

  /** Puts `merged` first, in place of `replaced`. */
  merge(merged: readonly Column[], replaced: readonly Column[]): void {
    for (const column of replaced) this.#replaced.add(column);
    for (const column of merged) this.byName.set(column.name, column);
    this.#merged.push(merged);
  }

  /** With `column`, the meaning of `item.column`. Without, that of `item.*`. */
  inItem(name: string, schema: string | undefined, column?: string): Meaning | undefined {
    const item = this.#items
      .get(name)
      ?.find(({ read }) => schema === undefined || (read?.relation.schema === schema && !read.node.alias));
    if (!item || column === undefined) return item && { kind: "star", columns: item.columns, read: item.read };
    const found = item.byName.get(column);
    if (found) return { kind: "column", columns: [found], read: item.read };
    return { kind: "column", columns: [{ name: column }], read: item.read, calledOn: item.columns };
  }

  #add(columns: readonly Column[]): void {
    for (const column of columns) {
      this.#columns.push(column);
      if (!this.byName.has(column.name)) this.byName.set(column.name, column);
    }
  }
}

export function resolveReference({ fields = [] }: ColumnRef, innermost: QueryLevel): Meaning | undefined {
  const first = <Found>(find: (names: Namespace) => Found | undefined): Found | undefined => {
    let found: Found | undefined;
    for (let level: QueryLevel | undefined = innermost; level && !found; level = level.outer) found = find(level.names);
    return found;
  };
  const parts = partsOf(fields);
  const name = parts.length === fields.length ? parts.pop() : undefined;
  const [qualifier, schema] = parts.reverse();
  if (qualifier !== undefined) {
    const meaning = first((names) => names.inItem(qualifier, schema, name));
    if (!meaning || schema === undefined) return meaning;
    return { ...meaning, needsSchema: first((names) => names.inItem(qualifier, undefined))?.read !== meaning.read };
  }
  if (name === undefined) return { kind: "star", columns: innermost.names.star };
  const column = first((names) => names.byName.get(name));
  if (column) return { kind: "column", columns: [column] };
  const row = first((names) => names.inItem(name, undefined));
  return row && { ...row, kind: "row" };
}
