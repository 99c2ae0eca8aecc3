import type { ErrorAt } from "../errors.ts";
import { HIDE } from "../masks/mask.ts";
import type { Naming } from "../sql/dialect.ts";
import type { DecidingRule, Decision, DisclosedColumn, DisclosedTable } from "./disclosure.ts";
import type { MaskByName } from "./masks-by-name.ts";
import { columnResolver } from "./resolve-names.ts";
import { hasSensitiveName } from "./sensitive-names.ts";
import { isReference, type SourceColumn, type SourceRelation } from "./source-schema.ts";
import type { WrittenRule } from "./table-rules.ts";

export interface Context {
  readonly naming: Naming;
  readonly maskByName: MaskByName;
  readonly errorAt: ErrorAt;
}

/** Applies a table's entries in `tables`, the inherited ones first. Its rows are left to `withRowFilters`. */
export function discloseListedTable(
  relation: SourceRelation,
  rules: readonly WrittenRule[],
  context: Context,
): DisclosedTable {
  const { naming, errorAt } = context;
  const decide = deciderOf(relation, rules, context);
  const columns = [
    ...relation.columns.map((column) => disclosedColumn(column, decide(column))),
    ...computedColumns(relation, rules, context),
  ];
  // An inherited description may be of a computed column that this role has dropped.
  const everComputed = rules.flatMap(({ rule }) => Object.keys(rule.computed).map((name) => ({ name })));
  const describable = columnResolver<{ name: string }>({ columns: [...everComputed, ...columns] }, naming, errorAt);
  const descriptions = new Map(
    rules.flatMap(({ rule, path }) => [...describable.keys(rule.descriptions, [...path, "descriptions"])]),
  );
  const nearest = <Key extends "description" | "sealed">(key: Key): WrittenRule["rule"][Key] =>
    rules.findLast(({ rule }) => rule[key] !== undefined)?.rule[key];

  return {
    ...disclosedTable(
      relation,
      columns.map((column) => ({ ...column, description: descriptions.get(column)?.rule ?? column.description })),
    ),
    path: (rules.at(-1) as WrittenRule).path,
    description: nearest("description") ?? relation.comment,
    sealed: nearest("sealed") ?? false,
  };
}

/** Of two roles that name a column, in `masks` or in `public_columns`, the one that extends the other decides. */
function deciderOf(
  relation: SourceRelation,
  rules: readonly WrittenRule[],
  { naming, maskByName, errorAt }: Context,
): (column: SourceColumn) => Decision {
  const stored = columnResolver(relation, naming, errorAt);
  const listed = ({ rule, path }: WrittenRule, list: "public_columns" | "allow_sensitive"): Set<SourceColumn> =>
    rule[list] === "all" ? new Set(relation.columns) : stored.list(rule[list] ?? [], [...path, list]);
  const listing = rules.findLast(({ rule }) => rule.public_columns) ?? (rules[0] as WrittenRule);
  const shown = listed(listing, "public_columns");
  const showsAll = listing.rule.public_columns === "all";
  const allowed = new Map(rules.flatMap((by) => [...listed(by, "allow_sensitive")].map((column) => [column, by])));
  const masks = new Map(
    rules.flatMap((by) =>
      [...stored.keys(by.rule.masks, [...by.path, "masks"])].map(([column, entry]) => [column, { ...entry, by }]),
    ),
  );
  const hidden = (decidedBy: DecidingRule): Decision => ({ mask: HIDE, decidedBy, decidedIn: listing.role });

  const decideAlone = (column: SourceColumn): Decision => {
    const masked = masks.get(column);
    const isNamed = shown.has(column) && !showsAll;
    if (masked?.by === listing && isNamed) {
      const cause = "is also in public_columns. A column is public or masked: keep one.";
      throw errorAt([...listing.path, "masks", masked.key], cause);
    }
    if (masked && !(isNamed && rules.indexOf(masked.by) < rules.indexOf(listing))) {
      return { mask: masked.rule, decidedBy: "masks", decidedIn: masked.by.role };
    }
    if (!shown.has(column)) return hidden("not listed");
    if (!hasSensitiveName(column, isReference(relation, column.name))) {
      return { decidedBy: "public_columns", decidedIn: listing.role };
    }
    const allowing = allowed.get(column);
    return allowing ? { decidedBy: "allow_sensitive", decidedIn: allowing.role } : hidden("sensitive name");
  };
  return (column) => {
    const decision = decideAlone(column);
    if (!showsAll || decision.decidedBy === "masks") return decision;
    const byName = maskByName(relation, column.name);
    // A glob never uncovers what the sensitive-name rule hides.
    if (decision.mask) return byName?.mask.kind === "hide" ? byName : { ...decision, glob: byName?.glob };
    const isMasked = (name: string): unknown => decideAlone(stored.one(name, [])).mask ?? maskByName(relation, name);
    if (column.generatedFrom?.some(isMasked)) return hidden("generated from a masked column");
    return byName ?? decision;
  };
}

export function computedColumns(
  relation: SourceRelation,
  rules: readonly WrittenRule[],
  { naming, errorAt }: Omit<Context, "maskByName">,
): DisclosedColumn[] {
  const columns = new Map<string, DisclosedColumn>();
  for (const { rule, role, path: toTable } of rules) {
    const taken = new Set(relation.columns.map(({ name }) => naming.key(name)));
    for (const [name, sql] of Object.entries(rule.computed)) {
      const [key, path] = [naming.key(name), [...toTable, "computed", name]];
      if (taken.has(key)) throw errorAt(path, "the table already has a column of that name. Choose another.");
      taken.add(key);
      if (sql !== null) columns.set(key, { ...computedColumn(name, sql), decidedIn: role, path });
      else if (!columns.delete(key)) throw errorAt(path, "expected SQL. There is no inherited column to drop.");
    }
  }
  return [...columns.values()];
}

export function computedColumn(name: string, computed: string): DisclosedColumn {
  const shape = { type: "ANY", family: "text", affinity: "BLOB", nullable: true, primaryKeyPosition: 0 } as const;
  return { name, ...shape, computed, decidedBy: "computed" };
}

export function disclosedColumn({ comment, ...column }: SourceColumn, decision: Decision): DisclosedColumn {
  return { ...column, description: comment, ...decision };
}

export function disclosedTable(relation: SourceRelation, columns: readonly DisclosedColumn[]): DisclosedTable {
  const { name, sqlName, withoutHeirs, kind, reads, fullText, foreignKeys, comment, withholdsRows, shadowedBy } =
    relation;
  const source = { name, sqlName, withoutHeirs, kind, reads, fullText, foreignKeys, withholdsRows, shadowedBy };
  return { ...source, columns, path: ["tables", name], description: comment, filters: [], sealed: false };
}
