import type { Decision, DisclosedTable } from "./disclosure.ts";
import { type Context, disclosedColumn, disclosedTable } from "./listed-table.ts";
import type { NameIndex } from "./name-index.ts";
import { columnResolver, NameResolver } from "./resolve-names.ts";
import type { SourceRelation } from "./source-schema.ts";

const STARS = { kind: "constant", setting: "***" } as const;

/** Shows everything but what is denied or masked, and whatever derives from those. */
export function discloseOpenForm(
  relations: NameIndex<SourceRelation>,
  denied: ReadonlySet<SourceRelation>,
  maskedColumns: Readonly<Record<string, readonly string[]>>,
  { naming, maskByName, errorAt }: Context,
): DisclosedTable[] {
  const named = new Map<SourceRelation, Set<string>>();
  const rules = new NameResolver(relations, errorAt, "table").keys(maskedColumns, ["masked_columns"]);
  for (const [relation, { key, rule }] of rules) {
    const columns = columnResolver(relation, naming, errorAt);
    named.set(relation, new Set([...columns.list(rule, ["masked_columns", key])].map((column) => column.name)));
  }

  const decide = (relation: SourceRelation, name: string): Decision => {
    if (named.get(relation)?.has(name)) return { mask: STARS, decidedBy: "masked_columns" };
    const sources = relation.columns.find((column) => column.name === name)?.generatedFrom ?? [];
    if (sources.some((source) => named.get(relation)?.has(source) || maskByName(relation, source))) {
      return { mask: STARS, decidedBy: "generated from a masked column" };
    }
    return maskByName(relation, name) ?? { decidedBy: "open form" };
  };
  const isOpen = (relation: SourceRelation): boolean =>
    !denied.has(relation) && ((relation.kind === "table" && !relation.needsListing) || relation.kind === "view");
  const derivesFromHidden = ({ reads = [] }: SourceRelation): boolean =>
    reads === "unknown" ||
    reads.some((read) => {
      const source = relations.find(read.relation);
      return !source || !isOpen(source) || read.columns.some((column) => decide(source, column).mask);
    });

  return relations.items
    .filter(
      (relation) => isOpen(relation) && !relation.broken && !relation.needsListing && !derivesFromHidden(relation),
    )
    .map((relation) =>
      disclosedTable(
        relation,
        relation.columns.map((column) => disclosedColumn(column, decide(relation, column.name))),
      ),
    );
}
