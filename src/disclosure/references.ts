import { isDeepStrictEqual } from "node:util";
import type { ErrorAt, PolicyPath } from "../errors.ts";
import type { Naming } from "../sql/dialect.ts";
import type { NameIndex } from "./name-index.ts";
import { columnResolver, NameResolver } from "./resolve-names.ts";
import type { ForeignKey, SourceRelation } from "./source-schema.ts";
import type { WrittenRule } from "./table-rules.ts";

/** The relation with the policy's `references` among its foreign keys. */
export function withReferences(
  relation: SourceRelation,
  rules: readonly WrittenRule[],
  relations: NameIndex<SourceRelation>,
  naming: Naming,
  errorAt: ErrorAt,
): SourceRelation {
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
    return { referencedTable: parent.name, pairs: [{ column, referencedColumn }] };
  };
  const added = [...written]
    .map(([column, { target, path }]) => keyOf(column, target, path))
    .filter((key) => !relation.foreignKeys.some((declared) => isDeepStrictEqual(declared, key)))
    .map((key) => ({ ...key, isFromPolicy: true }));
  return added.length > 0 ? { ...relation, foreignKeys: [...relation.foreignKeys, ...added] } : relation;
}

/** `table.column`, where either name may hold dots: the longest table that exists wins. */
export function splitTarget(target: string, tables: NameIndex<{ name: string }>): [table: string, column: string] {
  const dots = [...target.matchAll(/\./g)].map(({ index }) => index).reverse();
  const dot = dots.find((at) => tables.findInPolicy(target.slice(0, at))) ?? dots[0] ?? 0;
  return [target.slice(0, dot), target.slice(dot + 1)];
}
