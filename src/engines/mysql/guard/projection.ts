import {
  type DisclosedColumn,
  type DisclosedTable,
  isPublic,
  readsValue,
  type Summary,
} from "../../../disclosure/disclosure.ts";
import { type ColumnWriter, columnSql } from "../../../guard/column-sql.ts";
import type { Scope } from "../../../guard/query.ts";
import { inputName } from "../../../guard/summary-sql.ts";
import { isPseudonym } from "../../../masks/mask.ts";
import type { FirstRows } from "../compatibility/first-rows.ts";
import { asTwoTables, outputsOver } from "../compatibility/mysql-faults.ts";
import type { Need } from "../compatibility/needs.ts";
import type { Catalog } from "../schema/catalog.ts";
import { BYTES, type Column, type ColumnType, INTEGERS, type Relation, TEXTS } from "../schema/relation.ts";
import { quoteName } from "../tokens.ts";
import { filtersBySubquery, mayOutgrowSort } from "./large-values.ts";
import { findsOneRow, type LookupSql, lookupsSql } from "./lookup-sql.ts";
import { MYSQL_MASKS, type Raw } from "./mask-sql.ts";
import { ownerExpression } from "./owner-sql.ts";
import {
  byDisclosedValues,
  hashOf,
  isShown,
  type KeyPart,
  publicIndexes,
  reasonToSort,
  sortKeyOf,
} from "./row-order.ts";
import { type ModeNeeds, modeNeedsOf, virtualText } from "./sql-modes.ts";
import { summarySelect } from "./summary.ts";
import { filterMayMakeTable } from "./tie-order.ts";
import type { OwnerText } from "./typed-tokens.ts";
import { UNIQUE_NAME } from "./unique-name.ts";

/**
 * The barrier. The server works out a derived table with a LIMIT on its own, and moves no condition into it. So nothing
 * of the caller's runs on a row that is left out, where an error would tell of it.
 */
const BARRIER = "LIMIT 18446744073709551615";

/** Roughly, as the server gave them when the policy was vetted. */
export const computedTypes = new WeakMap<DisclosedColumn, ColumnType>();

/** What the query could learn from the way in which a table is read. */
interface Risks {
  /** The order of its rows may show where a buffer filled up, so no raw value may get into one. */
  readonly showsBuffers: boolean;
  /** It reads this table alone, and sorts nothing. Else a sort, be it one in a view, may show addresses in memory. */
  readonly isOneScan: boolean;
  readonly canUseDisk: boolean;
  /** It has a MATCH, which finds a full-text index whatever USE INDEX says. */
  readonly searches: boolean;
}

/** Writes the SELECTs that stand in for tables: the one place where masks and row filters are applied. */
export class Projections {
  /** Every relation that the SELECTs written so far name. */
  readonly relations = new Set<Relation>();
  usesKey = false;
  /** The server may work on a hidden row or value, and so warn of one. */
  readsHiddenData = false;
  /** In memory, the place of a temporary table could tell whether a look-up met a hidden row. */
  needsDisk = false;
  readonly #ownerTexts: OwnerText[] = [];
  readonly #scope: Scope;
  readonly #catalog: Catalog;

  constructor(scope: Scope, catalog: Catalog) {
    this.#scope = scope;
    this.#catalog = catalog;
  }

  /** Of the owner's SQL in them, and in the views that they read. */
  get modeNeeds(): ModeNeeds {
    return modeNeedsOf(this.#ownerTexts, this.relations, this.#catalog);
  }

  /** The table as the caller may see it, less any columns and rows that the query does not need. */
  selectOf(table: DisclosedTable, need: Need, { showsBuffers, isOneScan, canUseDisk, searches }: Risks): string {
    const readsHidden = readsHiddenValue(table, need);
    const isSorted = reasonToSort(table, this.#scope.disclosure, this.#catalog) !== undefined;
    this.readsHiddenData ||= readsHidden || isSorted;
    const searchesHidden = searches && !table.summary && mayIndexHiddenText(table, this.#catalog.relationOf(table));
    const isStored = need.isStored || (showsBuffers && readsHidden) || searchesHidden || this.#parsesDates(table, need);
    const maySort = !isOneScan || [...need.columns].some(({ computed }) => computed);
    const lookups = maySort ? this.#lookupsBesideTies(table, need, canUseDisk) : need.lookups;
    const select = this.#selectOf(table, { ...need, lookups, isStored }, isSorted);
    return need.isTwoTables && select.endsWith(BARRIER)
      ? asTwoTables(select, outputsOver(table, need, this.#catalog))
      : select;
  }

  /** The columns that leave a sort of the table no ties, if that spares storing it. */
  tieBreakerOf(table: DisclosedTable, need: Need): DisclosedColumn[] {
    if (!readsHiddenValue(table, need) || reasonToSort(table, this.#scope.disclosure, this.#catalog)) return [];
    if (mayOutgrowSort(table, need.columns, this.#catalog)) return [];
    const key = sortKeyOf(table, this.#catalog.relationOf(table)) ?? [];
    return key.every(({ sortsWhole }) => sortsWhole) ? key.map(({ column }) => column) : [];
  }

  /** A copy on disk is slower, so they are worth it only if an index serves one. */
  #lookupsBesideTies(table: DisclosedTable, { lookups }: Need, canUseDisk: boolean): Need["lookups"] {
    if (lookups.length === 0 || table.summary || !filterMayMakeTable(table, this.#catalog)) return lookups;
    const areKept =
      canUseDisk && lookupsSql(lookups, table, this.#catalog.relationOf(table)).some(({ source }) => source);
    this.needsDisk ||= areKept;
    return areKept ? lookups : [];
  }

  /** Merged into the caller's expressions, such a column could give the impossible date for which it shows NULL. */
  #parsesDates(table: DisclosedTable, { columns }: Need): boolean {
    const written = table.summary ? [] : [...columns].flatMap(({ computed }) => computed ?? []);
    const texts = written.map((each) => ownerExpression(each, this.#catalog.relationOf(table), this.#catalog));
    return modeNeedsOf(
      texts,
      texts.flatMap(({ relations }) => relations),
      this.#catalog,
    ).dateChecks;
  }

  #selectOf(table: DisclosedTable, need: Need, isSorted: boolean): string {
    const needed = table.columns.filter((column) => need.columns.has(column));
    if (table.summary) return this.#summary(table, table.summary);
    const relation = this.#catalog.relationOf(table);
    const select = this.#selectList(needed, relation);
    const lookups = (): LookupSql[] => lookupsSql(need.lookups, table, relation);
    this.usesKey ||= needed.some(({ mask }) => isPseudonym(mask));

    if (!isSorted) {
      const indexes = publicIndexes(table, relation).map(({ name }) => quoteName(name));
      const hint = relation.kind === "table" ? ` USE INDEX (${indexes})` : "";
      // MariaDB drops a view's ORDER BY in a CTE that has no LIMIT.
      const keepsOrder = relation.isOrdered && this.#catalog.server.product === "MariaDB";
      if (!need.isStored && !keepsOrder) return `${select} FROM ${this.#rows(table, [], hint)}`;
      return `${select} FROM ${this.#rows(table, lookups(), hint)} ${BARRIER}`;
    }
    // The sort leaves nothing of the order in which the rows were found, so any index may find them.
    const unsorted = `${select} FROM ${this.#rows(table, lookups())}`;
    const key = sortKeyOf(table, relation);
    if (needed.length === 0 || findsOneRow(need.lookups, relation)) return `${unsorted} ${BARRIER}`;
    if (key) {
      // Under look-ups a failure would tell of one chosen hidden row, so there no type is trusted to be small.
      const sortMayFail =
        (need.lookups.length > 0 && filtersBySubquery(table)) || mayOutgrowSort(table, needed, this.#catalog);
      if (!sortMayFail) return `${unsorted} ${byKey(key, relation, need.firstRows)}`;
      return this.#copyByKey(table, needed, key, lookups(), need.firstRows);
    }
    const baseOf = (column: DisclosedColumn): string | undefined =>
      (isPublic(column) ? relation.columns.get(column.name)?.type : computedTypes.get(column))?.base;
    return sorted(unsorted, byDisclosedValues(needed, baseOf));
  }

  /** Sorts the copy and not the table, so that the sort meets only disclosed values. */
  #copyByKey(
    table: DisclosedTable,
    needed: DisclosedColumn[],
    key: KeyPart[],
    lookups: LookupSql[],
    first: FirstRows | undefined,
  ): string {
    const relation = this.#catalog.relationOf(table);
    const select = this.#selectList([...new Set([...needed, ...key.map(({ column }) => column)])], relation);
    const rows = this.#rows(table, [...lookups, ...this.#glance(table, key, first)]);
    const copy = `(${select} FROM ${rows} ${BARRIER}) AS ${quoteName(relation.name)}`;
    return `SELECT ${needed.map(({ name }) => quoteName(name))} FROM ${copy} ${byKey(key, relation, first)}`;
  }

  /** A look-up of the few keys that a glance needs, if the keys alone can be sorted. */
  #glance(table: DisclosedTable, key: KeyPart[], first: FirstRows | undefined): LookupSql[] {
    const relation = this.#catalog.relationOf(table);
    const [names, wanted] = [key.map(({ column }) => column.name), `${UNIQUE_NAME}_first`];
    // Two keys of another type may be equal, as TIMESTAMPs are when the clocks go back.
    const isExact = (name: string): boolean =>
      [...INTEGERS, ...TEXTS, ...BYTES].includes((relation.columns.get(name) as Column).type.base);
    if (!canStop(key, first) || !names.every(isExact) || mayOutgrowSort(table, [], this.#catalog)) return [];
    const outputs = names.map((name, at) => `${storedSql(relation, name)} AS ${wanted}${at}`);
    const source = `(SELECT ${outputs} FROM ${this.#rows(table, [])} ${byKey(key, relation, first)}) AS ${wanted}`;
    return [
      { source, condition: names.map((name, at) => `${storedSql(relation, name)} = ${wanted}${at}`).join(" AND ") },
    ];
  }

  #selectList(columns: readonly DisclosedColumn[], relation: Relation): string {
    const writer = this.#columnWriter(relation);
    const outputs = columns.map((column) => `${columnSql(column, writer)} AS ${quoteName(column.name)}`);
    return `SELECT ${outputs.join(", ") || "1"}`;
  }

  #summary(table: DisclosedTable, summary: Summary): string {
    const relation = this.#catalog.relationOf(summary.input);
    const inputs = summary.input.columns.map((column) => {
      const raw = column.computed ? this.#ownerSql(column.computed, relation) : this.#read(relation, column.name);
      return `${raw} AS ${inputName(summary, column)}`;
    });
    const input = `SELECT ${inputs} FROM ${this.#rows(summary.input, [])}`;
    const typeOf = (column: DisclosedColumn): ColumnType => inputTypeOf(column, relation);
    const baseOf = (column: DisclosedColumn): string | undefined => {
      const group = summary.by[table.columns.indexOf(column)];
      return group && typeOf(group.column).base;
    };
    return sorted(summarySelect(table, input, typeOf), byDisclosedValues(table.columns, baseOf));
  }

  /** What follows FROM. */
  #rows(table: DisclosedTable, lookups: readonly LookupSql[], hint = ""): string {
    const relation = this.#catalog.relationOf(table);
    this.relations.add(relation);
    const sources = [
      ...lookups.flatMap(({ source }) => source ?? []),
      `${relation.sqlName} AS ${quoteName(relation.name)}${hint}`,
    ];
    const conditions = lookups.map(({ condition }) => condition);
    if (table.rows !== undefined) conditions.push(this.#ownerSql(table.rows, relation));
    return sources.join(" STRAIGHT_JOIN ") + (conditions.length > 0 ? ` WHERE ${conditions.join(" AND ")}` : "");
  }

  #columnWriter(relation: Relation): ColumnWriter<Raw> {
    return {
      masks: MYSQL_MASKS,
      rawOf: (column) => ({
        raw: readsValue(column) ? this.#read(relation, column.name) : "NULL",
        type: (relation.columns.get(column.name) as Column).type,
        server: this.#catalog.server,
      }),
      public: ({ name }) => this.#read(relation, name),
      computed: (written) => this.#ownerSql(written, relation),
    };
  }

  #read(relation: Relation, column: string): string {
    this.#ownerTexts.push(...virtualText(relation, column));
    return storedSql(relation, column);
  }

  #ownerSql(written: string, relation: Relation): string {
    const expression = ownerExpression(written, relation, this.#catalog, this.#scope.variables);
    for (const each of expression.relations) this.relations.add(each);
    this.#ownerTexts.push(expression);
    return expression.sql;
  }
}

/** For what `selectOf` gave. A glance does not count. */
export function isCopy(select: string): boolean {
  return select.includes(BARRIER);
}

export function inputTypeOf(column: DisclosedColumn, relation: Relation): ColumnType {
  const type = column.computed ? computedTypes.get(column) : relation.columns.get(column.name)?.type;
  if (!type) throw new Error("A summary was read before it was vetted.");
  return type;
}

/** The server may read what a public column is generated from, even if it is stored. */
function readsHiddenValue(table: DisclosedTable, { columns }: Need): boolean {
  return [...columns].some((column) =>
    isPublic(column) ? column.generatedFrom?.some((name) => !isShown(table, name)) : readsValue(column),
  );
}

/**
 * `MATCH (title, title)` searches an index on `title` and any one other column. And matches come in the order in which
 * any full-text column was last written.
 */
function mayIndexHiddenText(table: DisclosedTable, { fullTextColumns, isPartlySeen }: Relation): boolean {
  return isPartlySeen || !fullTextColumns.every((name) => isShown(table, name));
}

function storedSql(relation: Relation, column: string): string {
  return `${quoteName(relation.name)}.${quoteName(column)}`;
}

function canStop(key: readonly KeyPart[], first: FirstRows | undefined): boolean {
  return !!first && (first.by === undefined || first.by.toLowerCase() === key[0]?.column.name.toLowerCase());
}

/** ORDER BY the key, and the barrier. Where the first rows are enough, their smaller LIMIT serves as the barrier. */
function byKey(key: readonly KeyPart[], relation: Relation, first: FirstRows | undefined): string {
  const hashes = key.flatMap(({ column, sortsWhole }) => (sortsWhole ? [] : hashOf(storedSql(relation, column.name))));
  const columns = [...key.map(({ column }) => storedSql(relation, column.name)), ...hashes];
  if (!first || !canStop(key, first)) return `ORDER BY ${columns} ${BARRIER}`;
  return `ORDER BY ${columns.map((column) => (first.isDescending ? `${column} DESC` : column))} LIMIT ${first.count}`;
}

/** The inner barrier keeps the sort from working out a column twice, or for a row that is left out. */
function sorted(select: string, order: string): string {
  return `SELECT * FROM (${select} ${BARRIER}) AS shown ORDER BY ${order} ${BARRIER}`;
}
