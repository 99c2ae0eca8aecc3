import { createHash } from "node:crypto";
import { maskLabel } from "../policy/mask.ts";
import type { Role } from "../policy/policy.ts";
import type { DisclosedTable, Disclosure } from "./disclosure.ts";
import { discloseListedTable } from "./listed-table.ts";
import { NameIndex } from "./name-index.ts";
import { discloseOpenForm } from "./open-form.ts";
import { NameResolver } from "./resolve-names.ts";
import type { Naming, SourceSchema } from "./source-schema.ts";

/** Decides what a role may see. Pure. Throws a `ConfigError` for any rule that cannot be applied. */
export function disclose(role: Role, source: SourceSchema, naming: Naming): Disclosure {
  const { grant, errorAt } = role;
  const relations = new NameIndex(source.relations, naming);
  const resolver = new NameResolver(relations, errorAt, "table");
  const denied = new Set(
    role.deniedTables.flatMap((name, at) => (naming.isCatalog(name) ? [] : resolver.one(name, ["denied_tables", at]))),
  );

  const granted =
    grant.form === "open"
      ? discloseOpenForm(relations, denied, grant.maskedColumns, naming, errorAt)
      : [...resolver.keys(grant.tables, ["tables"])].map(([relation, entry]) => {
          const path = ["tables", entry.key];
          if (denied.has(relation)) throw errorAt(path, "is also in denied_tables. Keep one of the two.");
          return discloseListedTable(relation, entry, naming, (inner, cause) => errorAt([...path, ...inner], cause));
        });

  const visible = new Set(granted.map((table) => table.name));
  const tables = granted
    .map((table) => ({ ...table, foreignKeys: table.foreignKeys.filter((key) => visible.has(key.referencedTable)) }))
    .sort(byName);
  return {
    sourceVersion: source.version,
    tables: new NameIndex(tables, naming),
    restricted: new NameIndex([...denied].map(({ name }) => ({ name })).sort(byName), naming),
    functions: role.functions,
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
    table.foreignKeys.map((key) => JSON.stringify([key.column, key.referencedTable, key.referencedColumn])).sort(),
  ]);
  return createHash("sha256").update(JSON.stringify(structure)).digest("hex");
}
