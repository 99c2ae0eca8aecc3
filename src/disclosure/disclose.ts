import { createHash } from "node:crypto";
import { isPseudonym, maskLabel } from "../masks/mask.ts";
import type { Role } from "../policy/role.ts";
import type { Dialect } from "../sql/dialect.ts";
import { variablesIn } from "../sql/variables.ts";
import type { DisclosedTable, Disclosure } from "./disclosure.ts";
import { discloseListedTable } from "./listed-table.ts";
import { maskByNameOf } from "./masks-by-name.ts";
import { NameIndex } from "./name-index.ts";
import { discloseOpenForm } from "./open-form.ts";
import { foreignKeysOf } from "./references.ts";
import { withRowFilters } from "./row-filters.ts";
import { ruleWarnings } from "./rule-warnings.ts";
import { obstacleToSearch } from "./searchable.ts";
import { keyColumnsOf, type SourceSchema } from "./source-schema.ts";
import { tableRulesOf } from "./table-rules.ts";

/** Decides what a role may see. Pure. Throws a `ConfigError` for any rule that cannot be applied. */
export function disclose(role: Role, source: SourceSchema, dialect: Dialect): Disclosure {
  const { openForm, errorAt } = role;
  const relations = new NameIndex(source.relations, dialect);
  const { listed, denied, drops } = tableRulesOf(role, relations, dialect);
  const context = { naming: dialect, maskByName: maskByNameOf(role, dialect), errorAt };
  const unfiltered = [...listed].map(([relation, rules]) => {
    if (relation.broken) throw errorAt(rules.at(-1)?.path ?? [], `cannot be read: ${relation.broken}`);
    // A later role's `references` must not lead an inherited `via` elsewhere, so each rule keeps the keys of its time.
    const keyed = rules.map((rule, at) => ({
      ...rule,
      foreignKeys: foreignKeysOf(relation, rules.slice(0, at + 1), relations, dialect, errorAt),
    }));
    const table = discloseListedTable(relation, rules, context);
    return [{ ...table, foreignKeys: keyed.at(-1)?.foreignKeys ?? [] }, keyed] as const;
  });
  const granted = openForm
    ? discloseOpenForm(relations, denied, openForm.maskedColumns, context)
    : withRowFilters(new Map(unfiltered), role, dialect);

  const restricted = new NameIndex([...denied].map(({ name }) => ({ name })).sort(byName), dialect);
  return {
    ...disclosureOf(granted, source, dialect),
    restricted,
    functions: role.functions,
    extensions: role.extensions,
    ruleWarnings: ruleWarnings(role, { granted, drops, relations, dialect }),
  };
}

/** A disclosure of these tables, and of nothing else. */
export function disclosureOf(granted: readonly DisclosedTable[], source: SourceSchema, dialect: Dialect): Disclosure {
  const visible = new Set(granted.map((table) => table.name));
  const index = new NameIndex(granted, dialect);
  const withSearch = (table: DisclosedTable): DisclosedTable =>
    table.fullText && obstacleToSearch(table, table.fullText, index, dialect) === undefined
      ? { ...table, searchModule: table.fullText.module }
      : table;
  const tables = granted
    .map(withSearch)
    .map((table) => ({ ...table, foreignKeys: table.foreignKeys.filter((key) => visible.has(key.referencedTable)) }))
    .sort(byName);
  return {
    sourceVersion: source.version,
    tables: new NameIndex(tables, dialect),
    restricted: new NameIndex([], dialect),
    functions: [],
    extensions: [],
    ruleWarnings: [],
    variables: [...new Set(tables.flatMap(({ rows }) => (rows ? variablesIn(rows, dialect) : [])))],
    usesPseudonyms: tables.some(({ columns }) => columns.some(({ mask }) => isPseudonym(mask))),
    fingerprint: fingerprintOf(tables),
  };
}

/** By code unit, so that no locale changes a fingerprint. */
function byName(left: { name: string }, right: { name: string }): number {
  return left.name < right.name ? -1 : Number(left.name > right.name);
}

/** Owners store fingerprints: what goes into this hash, and in what order, must never change. */
function fingerprintOf(tables: readonly DisclosedTable[]): string {
  const structure = tables.map((table) => [
    table.name,
    table.columns.map(({ name, type, nullable, primaryKeyPosition, mask }) => [
      name,
      type,
      nullable,
      primaryKeyPosition,
      mask ? maskLabel(mask) : null,
    ]),
    keyColumnsOf(table)
      .map((key) => JSON.stringify([key.column, key.referencedTable, key.referencedColumn]))
      .sort(),
  ]);
  return createHash("sha256").update(JSON.stringify(structure)).digest("hex");
}
