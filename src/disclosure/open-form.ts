import type { ErrorAt } from "../errors.ts";
import type { Naming } from "../sql/dialect.ts";
import type { DisclosedTable } from "./disclosure.ts";
import { disclosedColumn, disclosedTable } from "./listed-table.ts";
import { NameIndex } from "./name-index.ts";
import { NameResolver } from "./resolve-names.ts";
import type { SourceRelation } from "./source-schema.ts";

const STARS = { kind: "constant", setting: "***" } as const;

/** Shows everything but what is denied or masked, and whatever derives from those. */
export function discloseOpenForm(
  relations: NameIndex<SourceRelation>,
  denied: ReadonlySet<SourceRelation>,
  maskedColumns: Readonly<Record<string, readonly string[]>>,
  naming: Naming,
  errorAt: ErrorAt,
): DisclosedTable[] {
  const named = new Map<SourceRelation, Set<string>>();
  const rules = new NameResolver(relations, errorAt, "table").keys(maskedColumns, ["masked_columns"]);
  for (const [relation, { key, rule }] of rules) {
    const columns = new NameResolver(new NameIndex(relation.columns, naming), errorAt, "column");
    named.set(relation, new Set([...columns.list(rule, ["masked_columns", key])].map((column) => column.name)));
  }

  const isMasked = (relation: SourceRelation, name: string): boolean => {
    const sources = relation.columns.find((column) => column.name === name)?.generatedFrom ?? [];
    return [name, ...sources].some((source) => named.get(relation)?.has(source));
  };
  const isOpen = (relation: SourceRelation): boolean =>
    !denied.has(relation) && ((relation.kind === "table" && !relation.needsListing) || relation.kind === "view");
  const derivesFromHidden = ({ reads = [] }: SourceRelation): boolean =>
    reads === "unknown" ||
    reads.some((read) => {
      const source = relations.find(read.relation);
      return !source || !isOpen(source) || read.columns.some((column) => isMasked(source, column));
    });

  return relations.items
    .filter(
      (relation) => isOpen(relation) && !relation.broken && !relation.needsListing && !derivesFromHidden(relation),
    )
    .map((relation) =>
      disclosedTable(
        relation,
        relation.columns.map((column) => {
          if (!isMasked(relation, column.name)) return disclosedColumn(column, { decidedBy: "open form" });
          const decidedBy = named.get(relation)?.has(column.name) ? "masked_columns" : "generated from a masked column";
          return disclosedColumn(column, { mask: STARS, decidedBy });
        }),
      ),
    );
}
