import { isDeepStrictEqual } from "node:util";
import type { ErrorAt, PolicyPath } from "../errors.ts";
import type { Naming } from "../sql/dialect.ts";
import type { NameIndex } from "./name-index.ts";
import { columnResolver, NameResolver } from "./resolve-names.ts";
import { type ForeignKey, type HasKeys, type SourceRelation, soleKeyOf } from "./source-schema.ts";
import type { WrittenRule } from "./table-rules.ts";

/** With the foreign keys that the table has in the role that writes it. */
export type KeyedRule = WrittenRule & HasKeys;

/** A later role's `references` must not lead an inherited `via` elsewhere, so each rule keeps the keys of its time. */
export function withKeysOfTheirTime(
  relation: SourceRelation,
  rules: readonly WrittenRule[],
  relations: NameIndex<SourceRelation>,
  naming: Naming,
  errorAt: ErrorAt,
): KeyedRule[] {
  return rules.map((rule, at) => ({
    ...rule,
    foreignKeys: foreignKeysOf(relation, rules.slice(0, at + 1), relations, naming, errorAt),
  }));
}

/** Those that the database declares, and then the `references` of these rules. */
function foreignKeysOf(
  relation: SourceRelation,
  rules: readonly WrittenRule[],
  relations: NameIndex<SourceRelation>,
  naming: Naming,
  errorAt: ErrorAt,
): ForeignKey[] {
  const columns = columnResolver(relation, naming, errorAt);
  const written = new Map(
    rules.flatMap(({ rule, path }) =>
      [...columns.keys(rule.references, [...path, "references"])].map(
        ([{ name }, { key, rule: target }]) => [name, { target, path: [...path, "references", key] }] as const,
      ),
    ),
  );
  const keyOf = (column: string, target: string, path: PolicyPath): ForeignKey => {
    const [table, referenced] = splitTarget(target, relations);
    const parent = new NameResolver(relations, errorAt, "table").one(table, path);
    const referencedColumn = columnResolver(parent, naming, errorAt).one(referenced, path).name;
    const isUnique = soleKeyOf(parent.columns)?.name === referencedColumn && !parent.withoutHeirs;
    const pairs = [{ column, referencedColumn }];
    return { referencedTable: parent.name, pairs, isFromPolicy: true, mayRepeat: !isUnique };
  };
  const isDeclared = ({ referencedTable, pairs }: ForeignKey): boolean =>
    relation.foreignKeys.some((key) => key.referencedTable === referencedTable && isDeepStrictEqual(key.pairs, pairs));
  const added = [...written].map(([column, { target, path }]) => keyOf(column, target, path));
  return [...relation.foreignKeys, ...added.filter((key) => !isDeclared(key))];
}

/** `table.column`, where either name may hold dots: the longest table that exists wins. */
export function splitTarget(target: string, tables: NameIndex<{ name: string }>): [table: string, column: string] {
  const dots = [...target.matchAll(/\./g)].map(({ index }) => index).reverse();
  const dot = dots.find((at) => tables.findInPolicy(target.slice(0, at))) ?? dots[0] ?? 0;
  return [target.slice(0, dot), target.slice(dot + 1)];
}
