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
import { withKeysOfTheirTime } from "./references.ts";
import { withRowFilters } from "./row-filters.ts";
import { ruleWarnings } from "./rule-warnings.ts";
import { obstacleToSearch } from "./searchable.ts";
import { keyColumnsOf, type SourceSchema } from "./source-schema.ts";
import { discloseSummaries } from "./summaries.ts";
import { withPointersToSummaries } from "./summary-reads.ts";
import { summaryWarnings } from "./summary-warnings.ts";
import { tableRulesOf } from "./table-rules.ts";

/** Decides what a role may see. Pure. Throws a `ConfigError` for any rule that cannot be applied. */
export function disclose(role: Role, source: SourceSchema, dialect: Dialect): Disclosure {
  const { openForm, errorAt } = role;
  const relations = new NameIndex(source.relations, dialect);
  const { listed, everListed, denied, drops } = tableRulesOf(role, relations, dialect);
  const context = { naming: dialect, maskByName: maskByNameOf(role, dialect), errorAt };
  const unfiltered = [...listed].map(([relation, rules]) => {
    if (relation.broken) throw errorAt(rules.at(-1)?.path ?? [], `cannot be read: ${relation.broken}`);
    const keyed = withKeysOfTheirTime(relation, rules, relations, dialect, errorAt);
    const table = discloseListedTable(relation, rules, context);
    return { table: { ...table, foreignKeys: keyed.at(-1)?.foreignKeys ?? [] }, rules: keyed };
  });
  const granted = openForm
    ? discloseOpenForm(relations, denied, openForm.maskedColumns, context)
    : withRowFilters(unfiltered, role, dialect);
  const summaries = discloseSummaries(role, { relations, granted, everListed, dialect, errorAt });

  const restricted = new NameIndex([...denied].map(({ name }) => ({ name })).sort(byName), dialect);
  const applied = { granted, summaries, drops, relations, dialect };
  return {
    ...disclosureOf(
      [...granted.map((table) => withPointersToSummaries(table, summaries, dialect)), ...summaries],
      source,
      dialect,
    ),
    restricted,
    functions: role.functions,
    extensions: role.extensions,
    ruleWarnings: [...ruleWarnings(role, applied), ...summaryWarnings(role, applied)],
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
    ...(table.summary ? [table.summary.minGroup, table.summary.measures.map(({ aggregate }) => aggregate)] : []),
  ]);
  return createHash("sha256").update(JSON.stringify(structure)).digest("hex");
}
