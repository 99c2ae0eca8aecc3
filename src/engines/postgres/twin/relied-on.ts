import { ownerSqlOf, sourceOf } from "../../../disclosure/disclosure.ts";
import type { RoleAccess } from "../guard/access.ts";
import { ownerExpression } from "../guard/owner-sql.ts";
import type { Relation } from "../schema/catalog.ts";
import { isRead, type Read, readBeneath, readByCalls } from "./reads.ts";
import type { Structure } from "./structure.ts";

export type KeptColumns = ReadonlyMap<Relation, ReadonlySet<string>>;

/**
 * The tables, each with some columns, through which the owner means to decide what is shown: those that a subquery or
 * a function in the policy reads, and the unlisted ones behind a disclosed view. A twin keeps these rows and columns.
 * A masked column, a filtered row or a denied table behind a view is not among them: that is a leak to be found.
 */
export function reliedOn(access: RoleAccess, structure: Structure): KeptColumns {
  const { catalog, disclosure } = access;
  const { lineage } = catalog;
  const kept = new Map<Relation, Set<string>>();
  /** A partitioned table holds its partitions' rows, and a table gives its heirs' rows. */
  const family = ({ oid, isPartition }: Relation): Relation[] =>
    catalog.relationsOf([...lineage.withDescendants(oid), ...(isPartition ? lineage.withAncestors([oid]) : [])]);
  const keep = (relation: Relation, names: ReadonlySet<string>): void => {
    for (const each of family(relation)) {
      const columns = [...each.columns.values()].filter(({ name }) => isRead(name, names));
      const inputs = columns.flatMap(({ generatedFrom }) => generatedFrom ?? []).map((at) => each.byNumber.get(+at));
      const found = [...columns, ...inputs].flatMap((column) => column?.name ?? []);
      kept.set(each, new Set([...(kept.get(each) ?? []), ...found]));
    }
  };
  const keepAll = (reads: readonly Read[]): void => {
    for (const [relation, names] of reads) keep(relation, names);
  };
  const isUnlisted = (relation: Relation): boolean =>
    family(relation).every(
      (each) => access.tablesShowing(each).length === 0 && !disclosure.restricted.get(each.policyName),
    );

  for (const table of disclosure.tables.items.map(sourceOf)) {
    const relation = catalog.relationOf(table);
    keepAll(readBeneath(relation, catalog, structure).filter(([source]) => isUnlisted(source)));
    for (const { sql } of ownerSqlOf(table)) {
      const { relations, names } = ownerExpression(sql, relation, catalog);
      for (const read of relations.slice(1)) keepAll([[read, names], ...readBeneath(read, catalog, structure)]);
      keepAll(readByCalls(sql, catalog, structure));
    }
  }

  // A view may join on a redacted key. Both ends are scrambled alike, unless one of them must stay.
  const viewed = disclosure.tables.items.map((table) => catalog.relationOf(table)).filter(({ view }) => view);
  const ends = [...catalog.byOid.values()].flatMap((relation) =>
    (relation.keys ?? []).flatMap(({ target, columns, targetColumns }) => {
      const parent = catalog.byOid.get(target);
      if (!parent || !viewed.some(({ sources }) => sources.columns.has(relation.oid) && sources.columns.has(target)))
        return [];
      return columns.map((at, index) => [
        { relation, name: relation.byNumber.get(at)?.name ?? "" },
        { relation: parent, name: parent.byNumber.get(targetColumns[index] ?? 0)?.name ?? "" },
      ]);
    }),
  );
  type End = { relation: Relation; name: string };
  const isKept = ({ relation, name }: End): boolean => kept.get(relation)?.has(name) ?? false;
  const isRedacted = ({ relation, name }: End): boolean =>
    access
      .tablesShowing(relation)
      .some(({ columns }) => columns.some((c) => c.name === name && c.mask?.kind === "redact"));
  for (;;) {
    const loose = ends
      .flatMap((pair) => (pair.some(isKept) ? pair : []))
      .find((end) => !isKept(end) && isRedacted(end));
    if (!loose) return kept;
    keep(loose.relation, new Set([loose.name]));
  }
}
