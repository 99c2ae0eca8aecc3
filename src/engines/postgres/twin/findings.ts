import { type DisclosedTable, readsValue, sourceOf } from "../../../disclosure/disclosure.ts";
import type { RoleAccess } from "../guard/access.ts";
import type { Catalog, Column, Relation } from "../schema/catalog.ts";

/** What was done to the twins, and where they fall short of the served database. It holds names, and never a value. */
export class Findings {
  changedValues = 0;
  removedRows = 0;
  readonly scrambled = new Set<string>();
  readonly cutTables = new Set<string>();
  readonly madeUp = new Set<string>();
  readonly untouched = new Set<string>();
  readonly missing = new Set<string>();
  /** Relations whose rows do not follow from the copied tables, such as a view that an empty table stands in for. */
  readonly hollow = new Set<Relation>();
  /** Columns that lost their type or their expression. */
  readonly plainColumns = new Set<Column>();
  /** Other relations whose rows could show no leak. */
  readonly untested = new Set<Relation>();
  /** Of a listed or denied table: the columns whose hidden values the twins share, since the policy relies on them. */
  readonly keptSecrets = new Map<Relation, { readonly columns: readonly string[]; readonly hasHiddenRows: boolean }>();

  leave(place: string, reason: string): void {
    this.untouched.add(`${place} (${reason})`);
  }

  notRebuilt(object: string, cause: string): void {
    this.missing.add(`${object} (${cause})`);
  }

  restsOnHollow(relation: Relation, catalog: Catalog): boolean {
    const beneath = relation.view ? relation.sources.columns.keys() : catalog.lineage.withDescendants(relation.oid);
    return [relation, ...catalog.relationsOf(beneath)].some((each) => this.hollow.has(each));
  }

  /** The disclosed columns that rest on something which is not as in the served database. */
  unread({ disclosure, catalog }: RoleAccess): string[] {
    const unreadIn = (table: DisclosedTable): string[] => {
      const relation = catalog.relationOf(sourceOf(table));
      const isLost = this.restsOnHollow(relation, catalog);
      const columns = table.columns.filter((column) => {
        const isPlain = this.plainColumns.has(relation.columns.get(column.name) as Column);
        return isLost || this.untested.has(relation) || (isPlain && readsValue(column));
      });
      return columns.map(({ name }) => `${table.name}.${name}`);
    };
    return disclosure.tables.items.flatMap(unreadIn);
  }
}
