import type { ErrorAt } from "../errors.ts";
import { HIDE, type Mask } from "../masks/mask.ts";
import type { TableRule } from "../policy/role.ts";
import type { Naming } from "../sql/dialect.ts";
import type { DecidingRule, DisclosedColumn, DisclosedTable } from "./disclosure.ts";
import { NameIndex } from "./name-index.ts";
import { NameResolver } from "./resolve-names.ts";
import { hasSensitiveName } from "./sensitive-names.ts";
import { isReference, type SourceColumn, type SourceRelation } from "./source-schema.ts";

interface Decision {
  readonly mask?: Mask;
  readonly decidedBy: DecidingRule;
}

const hidden = (decidedBy: DecidingRule): Decision => ({ mask: HIDE, decidedBy });

/** Applies one entry of `tables`. `errorAt` takes paths inside that entry. */
export function discloseListedTable(
  relation: SourceRelation,
  { key, rule }: { key: string; rule: TableRule },
  naming: Naming,
  errorAt: ErrorAt,
): DisclosedTable {
  if (relation.broken) throw errorAt([], `cannot be read: ${relation.broken}`);
  const stored = new NameResolver(new NameIndex(relation.columns, naming), errorAt, "column");
  const listed = (list: "public_columns" | "allow_sensitive"): Set<SourceColumn> =>
    rule[list] === "all" ? new Set(relation.columns) : stored.list(rule[list], [list]);
  const [shown, allowed] = [listed("public_columns"), listed("allow_sensitive")];
  const masks = stored.keys(rule.masks, ["masks"]);
  const showsAll = rule.public_columns === "all";

  const decideAlone = (column: SourceColumn): Decision => {
    const masked = masks.get(column);
    if (masked && shown.has(column) && !showsAll) {
      throw errorAt(["masks", masked.key], "is also in public_columns. A column is public or masked: keep one.");
    }
    if (masked) return { mask: masked.rule, decidedBy: "masks" };
    if (!shown.has(column)) return hidden("not listed");
    if (!hasSensitiveName(column, isReference(relation, column.name))) return { decidedBy: "public_columns" };
    return allowed.has(column) ? { decidedBy: "allow_sensitive" } : hidden("sensitive name");
  };
  const decide = (column: SourceColumn): Decision => {
    const decision = decideAlone(column);
    const readsMasked = column.generatedFrom?.some((name) => decideAlone(stored.one(name, [])).mask);
    return showsAll && readsMasked && !decision.mask ? hidden("generated from a masked column") : decision;
  };

  const columns: DisclosedColumn[] = relation.columns.map((column) => disclosedColumn(column, decide(column)));
  for (const [name, computed] of Object.entries(rule.computed)) {
    if (columns.some((column) => naming.key(column.name) === naming.key(name))) {
      throw errorAt(["computed", name], "the table already has a column of that name. Choose another.");
    }
    columns.push(computedColumn(name, computed));
  }
  const disclosed = new NameResolver(new NameIndex(columns, naming), errorAt, "column");
  const descriptions = disclosed.keys(rule.descriptions, ["descriptions"]);

  return {
    ...disclosedTable(
      relation,
      columns.map((column) => ({ ...column, description: descriptions.get(column)?.rule ?? column.description })),
    ),
    writtenAs: key,
    description: rule.description ?? relation.comment,
    rows: rule.rows,
    sealed: rule.sealed,
  };
}

export function computedColumn(name: string, computed: string): DisclosedColumn {
  const shape = { type: "ANY", family: "text", affinity: "BLOB", nullable: true, primaryKeyPosition: 0 } as const;
  return { name, ...shape, computed, decidedBy: "computed" };
}

export function disclosedColumn({ comment, ...column }: SourceColumn, decision: Decision): DisclosedColumn {
  return { ...column, description: comment, ...decision };
}

export function disclosedTable(relation: SourceRelation, columns: readonly DisclosedColumn[]): DisclosedTable {
  const { name, sqlName, kind, reads, fullText, foreignKeys, comment, withholdsRows, shadowedBy } = relation;
  const source = { name, sqlName, kind, reads, fullText, foreignKeys, withholdsRows, shadowedBy };
  return { ...source, columns, writtenAs: name, description: comment, sealed: false };
}
