import { type DisclosedTable, hasMasks, hidesRows, isPublic, type Summary } from "../../../disclosure/disclosure.ts";
import { primaryKeyOf } from "../../../disclosure/source-schema.ts";
import { memoize } from "../../../memoize.ts";
import { quoteName } from "../names.ts";
import type { Catalog, Relation } from "../schema/catalog.ts";
import { canBeSorted } from "../schema/types.ts";
import { publicNames, type RoleAccess } from "./access.ts";
import { ownerExpression } from "./owner-sql.ts";

// Where hidden data could decide the order of a table's rows, they are sorted by what is disclosed.

/** Sorting by the first few columns gives an order that looks natural. The text of the whole row settles ties. */
const MOST_SORT_COLUMNS = 4;

interface Sorting {
  /** Why, to follow the table's name in a sentence for the owner. */
  readonly reason: string;
  /** The keys, over a relation called `masked`. Rows that they do not tell apart look the same. */
  readonly keys: readonly string[];
  /** A view's own ORDER BY is lost, or a part of it. */
  readonly dropsOwnOrder: boolean;
}

/** Undefined if the table needs no sorting. */
export const sortingOf = memoize((table: DisclosedTable, access: RoleAccess): Sorting | undefined => {
  // A summary sorts its own rows.
  const reason = table.summary ? undefined : reasonToSort(table, access);
  return reason === undefined ? undefined : { reason, ...sortKeys(table, access.catalog) };
});

/** The owner's SQL reads no rows but the table's own and those that `via` leads to, so their order cannot matter to it. */
export const ignoresScanOrder = memoize((table: DisclosedTable, access: RoleAccess): boolean => {
  const { catalog, disclosure } = access;
  const relation = catalog.relationOf(table);
  const readsOneRow = (sql: string): boolean => ownerExpression(sql, relation, catalog).relations.length === 1;
  return (
    table.columns.every(({ computed }) => computed === undefined || readsOneRow(computed)) &&
    table.filters.every((filter) =>
      filter.kind === "via"
        ? ignoresScanOrder(disclosure.tables.get(filter.key.referencedTable) as DisclosedTable, access)
        : filter.kind === "all" || readsOneRow(filter.sql),
    )
  );
});

/** False if a view, a subquery or a function of the owner's comes between the tables and the summary. */
export const addsUpInAnyOrder = memoize(({ input, followed }: Summary, { catalog }: RoleAccess): boolean => {
  return [input, ...followed].every((table) => {
    const relation = catalog.relationOf(table);
    const conditions = table.filters.flatMap((filter) => (filter.kind === "condition" ? filter.sql : []));
    const written = [...conditions, ...table.columns.flatMap(({ computed }) => computed ?? [])];
    const expressions = written.map((sql) => ownerExpression(sql, relation, catalog));
    return relation.kind !== "v" && expressions.every((each) => each.relations.length === 1 && !each.runsUnknownCode);
  });
});

function reasonToSort(table: DisclosedTable, access: RoleAccess): string | undefined {
  const { catalog } = access;
  const relation = catalog.relationOf(table);
  if (table.sealed) return "is sealed";
  if (table.rows !== undefined && ownerExpression(table.rows, relation, catalog).mayJoin) {
    return "has a row filter that may be run as a join";
  }
  const hides = { rows: hidesRows(table), anything: hidesRows(table) || hasMasks(table) };
  if (!relation.shape) return storedByHidden(relation, publicNames(table), hides, catalog);

  const sources = catalog.relationsOf(relation.sources.columns.keys());
  if (relation.sources.isComplete) {
    if (!hides.anything && readsWhatIsShown(relation, sources, access)) return undefined;
    // A plain view has the order of its table or of an index, and the plan check covers indexes.
    const isPlain = [relation, ...sources].every(({ kind, shape }) => !shape || (kind === "v" && shape.keepsOrder));
    const shown = passedOnNames(table, catalog);
    if (isPlain && !sources.some((source) => storedByHidden(source, shown, { rows: true, anything: true }, catalog)))
      return undefined;
  }
  return "is a view whose order may follow hidden data";
}

function storedByHidden(
  relation: Relation,
  shown: ReadonlySet<string | undefined>,
  hides: { readonly rows: boolean; readonly anything: boolean },
  catalog: Catalog,
): string | undefined {
  for (const part of catalog.relationsOf(catalog.lineage.withDescendants(relation.oid))) {
    // An heir's key may be a column of its own.
    if (part.storageKey.some((name) => !shown.has(name))) {
      return `is ${part.kind === "p" ? "partitioned" : "clustered"} by a masked column`;
    }
    // CLUSTER's sort is not stable, so the order of ties depends on all rows.
    if (hides.rows && part.indexes.some(({ isClustered }) => isClustered)) return "is clustered, and has hidden rows";
    if (!hides.anything) continue;
    if (part.kind === "f") return "is stored on another server, in an order that cannot be checked";
    if (catalog.lineage.hasHeirs(part)) return "has heirs, which may group its rows by hidden data";
  }
  return undefined;
}

/** The caller can read all that the view takes from its tables, and in the same order. */
function readsWhatIsShown(view: Relation, sources: Relation[], access: RoleAccess): boolean {
  // No one checked the plan that filled a materialised view. It may have followed an index on any column.
  const wasFilled = [view, ...sources].some(({ kind }) => kind === "m");
  const hidesNothing = (table: DisclosedTable): boolean => !table.sealed && !hidesRows(table) && !hasMasks(table);
  return sources.every((source) => {
    // A view in between may hold values of its own. Its tables are among the sources already.
    if (source.shape) return access.tablesShowing(source).some(hidesNothing);
    const read = [...(wasFilled ? source.columns.keys() : (view.sources.columns.get(source.oid) ?? []))];
    const isShown = (table: DisclosedTable): boolean =>
      !hidesRows(table) && read.every((name) => publicNames(table).has(name)) && !sortingOf(table, access);
    return access.tablesShowing(source).some(isShown);
  });
}

/** The names, in the table beneath it, of the columns that a view shows unchanged. */
function passedOnNames(view: DisclosedTable, catalog: Catalog): Set<string | undefined> {
  const names = view.columns.filter(isPublic).flatMap(({ name }) => {
    let relation: Relation | undefined = catalog.relationOf(view);
    let column = relation.columns.get(name);
    // Views can be made to read each other in a circle.
    const passed = new Set<Relation>();
    while (relation?.shape && column) {
      if (passed.has(relation)) return [];
      passed.add(relation);
      const [origin] = relation.shape.origins.get(column.number) ?? [];
      relation = catalog.byOid.get(origin?.relation ?? "");
      column = relation?.byNumber.get(origin?.number ?? 0);
    }
    return column?.name ?? [];
  });
  return new Set(names);
}

function sortKeys(table: DisclosedTable, catalog: Catalog): Omit<Sorting, "reason"> {
  const relation = catalog.relationOf(table);
  const keyOf = ({ name }: { name: string }): string => `masked.${quoteName(name)}`;
  const primaryKey = primaryKeyOf(table.columns);
  // An heir may repeat its parent's key.
  if (primaryKey.length > 0 && primaryKey.every(isPublic) && !catalog.lineage.hasHeirs(relation)) {
    return { keys: primaryKey.map(keyOf), dropsOwnOrder: false };
  }

  const shown = publicNames(table);
  const sortable = [...relation.columns.values()].filter(({ name, type }) => shown.has(name) && canBeSorted(type));
  const ownOrder = relation.shape?.order ?? [];
  const keys: string[] = [];
  for (const { number, direction } of ownOrder) {
    const column = sortable.find((each) => each.number === number);
    if (!column) break;
    keys.push(`${keyOf(column)} ${direction}`);
  }
  return {
    keys: [...keys, ...sortable.slice(0, MOST_SORT_COLUMNS).map(keyOf), 'ROW(masked.*)::text COLLATE "C"'],
    dropsOwnOrder: keys.length < ownOrder.length,
  };
}
