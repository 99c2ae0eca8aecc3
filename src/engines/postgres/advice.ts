import { ownerSqlOf, readsValue, sourceOf } from "../../disclosure/disclosure.ts";
import { type Warning, warning, withoutRepeats } from "../../disclosure/warning.ts";
import type { Advice } from "../engine.ts";
import { firstFew } from "../server/first-few.ts";
import type { RoleAccess } from "./guard/access.ts";
import { ownerExpression } from "./guard/owner-sql.ts";
import { sortingOf } from "./guard/row-order.ts";
import { PUBLIC, quoteName } from "./names.ts";
import type { Catalog, Relation } from "./schema/catalog.ts";
import { extensionOf } from "./schema/catalog-sql.ts";
import { type Row, statement } from "./wire/client.ts";
import type { Transaction } from "./wire/connections.ts";
import { overruledStyles } from "./wire/settings.ts";

const NEW_ROLE = "private_db_mcp";

const ROLE = `SELECT current_user, current_database(), rolsuper, concat_ws(', ',
    CASE WHEN rolcreaterole THEN 'CREATEROLE' END, CASE WHEN rolcreatedb THEN 'CREATEDB' END,
    CASE WHEN rolreplication THEN 'REPLICATION' END, CASE WHEN rolbypassrls THEN 'BYPASSRLS' END,
    (SELECT string_agg(rolname, ', ' ORDER BY rolname) FROM pg_roles
      WHERE rolname ~ '^pg_' AND rolname <> 'pg_database_owner' AND pg_has_role(oid, 'MEMBER')))
  FROM pg_roles WHERE rolname = current_user`;

const WRITABLE = `SELECT oid FROM unnest($1::oid[]) oid
  WHERE has_table_privilege(oid, 'DELETE, TRUNCATE, TRIGGER') OR has_any_column_privilege(oid, 'INSERT, UPDATE')`;

/** PostGIS grants these to everyone, and needs them. */
const OF_POSTGIS = `SELECT c.oid FROM pg_class c WHERE c.oid = ANY ($1::oid[]) AND ${extensionOf("c")} = 'postgis'`;

/** Compares the connected role's rights with what the policy needs, and adds any other warning for the owner. */
export async function advise(
  transaction: Transaction,
  accesses: readonly RoleAccess[],
  catalog: Catalog,
): Promise<Advice[]> {
  const [roles, writable, ofPostgis]: [Row[], string[], unknown[]] = [[], [], []];
  const allRelations = [`{${[...catalog.byOid.keys()]}}`];
  await transaction.finish([
    ...statement(ROLE, (row) => roles.push(row)),
    ...statement(WRITABLE, ([oid]) => writable.push(oid as string), allRelations),
    ...statement(OF_POSTGIS, ([oid]) => ofPostgis.push(oid), allRelations),
  ]);
  const [role, database, isSuperuser, powers] = roles[0] ?? [];
  const needed = neededColumns(accesses, catalog);
  const surplus = [...catalog.byOid.values()].flatMap((relation) => {
    const readable = [...relation.columns.values()].filter(
      ({ name, isReadable }) => isReadable && !needed.get(relation)?.has(name),
    );
    if (readable.length === 0 || ofPostgis.includes(relation.oid)) return [];
    return needed.has(relation) ? readable.map(({ name }) => `${relation.policyName}.${name}`) : relation.policyName;
  });
  const excess = [
    powers && `has ${powers}`,
    writable.length > 0 && `can change ${firstFew(catalog.relationsOf(writable).map((each) => each.policyName))}`,
    surplus.length > 0 && `can read ${firstFew(surplus)}`,
  ].filter(Boolean);

  const secured = [...new Set([...needed.keys()].flatMap((relation) => catalog.underRowSecurity(relation)))];
  const withheld = secured.filter(({ withholdsRows }) => withholdsRows);
  const rowSecurity: Advice = {
    kind: "shows less",
    about: withheld.map(({ policyName }) => policyName),
    text: `To let the role "${role}" see the rows that row security withholds from it:`,
    sql: withheld.map((relation) => policyFor(quoteName(role ?? ""), relation)),
  };
  const advice = [
    ...withoutRepeats(accesses.flatMap(sortedTables)),
    ...unlistedCode(accesses, catalog),
    ...idleExtensions(accesses, catalog),
    ...overruledStyles(catalog.surroundings.styles).map((setting) =>
      warning(
        "upkeep",
        [],
        `The role's ${setting} is not used here, so a view or function that depends on it may differ from psql.`,
      ),
    ),
    ...(withheld.length > 0 ? [rowSecurity] : []),
  ];
  if (isSuperuser !== "t" && excess.length === 0) return advice;
  const { schemas } = catalog.path;
  const text =
    `The role "${role}" has more rights than the policy needs: it ${isSuperuser === "t" ? "is a superuser" : excess.join("; it ")}. ` +
    "The policy holds all the same, but a role with only these rights is a second lock:";
  const sql = [
    `CREATE ROLE ${NEW_ROLE} LOGIN; -- then, in psql: \\password ${NEW_ROLE}`,
    `GRANT CONNECT ON DATABASE ${quoteName(database ?? "")} TO ${NEW_ROLE};`,
    ...grants(needed, accesses, catalog).map((grant) => `GRANT ${grant} TO ${NEW_ROLE};`),
    ...secured.map((relation) => policyFor(NEW_ROLE, relation)),
    ...(schemas.join() === PUBLIC || schemas.length === 0
      ? []
      : [`ALTER ROLE ${NEW_ROLE} SET search_path = ${schemas.map(quoteName).join(", ")};`]),
  ];
  return [...advice, { kind: "excess rights", about: [], text, sql }];
}

function neededColumns(accesses: readonly RoleAccess[], catalog: Catalog): Map<Relation, Set<string>> {
  const needed = new Map<Relation, Set<string>>();
  const need = (relation: Relation, isNeeded: (name: string) => boolean): void => {
    const names = [...relation.columns.keys()].filter((name) => isNeeded(name) || needed.get(relation)?.has(name));
    needed.set(relation, new Set(names));
  };
  for (const table of accesses.flatMap(({ disclosure }) => disclosure.tables.items.map(sourceOf))) {
    const read = table.columns.filter(readsValue).map(({ name }) => name);
    need(catalog.relationOf(table), (name) => read.includes(name));
    for (const { sql } of ownerSqlOf(table)) {
      const { relations, names } = ownerExpression(sql, catalog.relationOf(table), catalog);
      for (const relation of relations) need(relation, (name) => names.has(name) || names.has("*"));
    }
  }
  // Even count(*) takes the right to read one column.
  for (const [{ columns }, names] of needed) {
    const [first] = columns.keys();
    if (names.size === 0 && first !== undefined) names.add(first);
  }
  return needed;
}

function grants(needed: Map<Relation, Set<string>>, accesses: readonly RoleAccess[], catalog: Catalog): string[] {
  const listed = new Set(accesses.flatMap((access) => [...access.listed]));
  const functions = [...listed].flatMap((name) => catalog.functions.get(name) ?? []);
  const offered = [...catalog.extensions.functions].filter((code) => accesses.some((access) => access.mayCall(code)));
  // A schema without USAGE drops out of the search path, and its operators with it.
  const schemas = new Set([
    ...[...needed.keys(), ...functions, ...offered].map(({ schema }) => schema),
    ...catalog.path.schemas,
  ]);
  return [
    ...[...schemas].map((schema) => `USAGE ON SCHEMA ${quoteName(schema)}`),
    ...[...needed].map(
      ([{ sqlName }, names]) =>
        `SELECT${names.size > 0 ? ` (${[...names].map(quoteName).join(", ")})` : ""} ON ${sqlName}`,
    ),
    ...functions.map(({ signature }) => `EXECUTE ON ROUTINE ${signature}`),
  ];
}

function policyFor(role: string, { sqlName }: Relation): string {
  return `CREATE POLICY ${role} ON ${sqlName} FOR SELECT TO ${role} USING (true); -- or the rows that it may read`;
}

function sortedTables(access: RoleAccess): Warning[] {
  return access.disclosure.tables.items.flatMap((table) => {
    const sorting = table.sealed ? undefined : sortingOf(table, access);
    return sorting
      ? warning(
          "upkeep",
          table.name,
          `${table.name} ${sorting.reason}, so each query sorts its rows by what is disclosed.`,
        )
      : [];
  });
}

function unlistedCode(accesses: readonly RoleAccess[], catalog: Catalog): Warning[] {
  const { casts, operators } = catalog.path;
  const added = [casts, ...operators.values()].flat();
  const unlisted = accesses.flatMap((access) => added.filter((code) => !access.mayRun(code)));
  if (unlisted.length === 0) return [];
  return [
    warning(
      "upkeep",
      [],
      `Casts or operators call these functions: ${firstFew([...new Set(unlisted.map(({ signature }) => signature))])}. ` +
        "A query that may run one is refused, and finding that out writes its parse tree to PostgreSQL's log. " +
        "List in `functions` those that read no hidden data.",
    ),
  ];
}

function idleExtensions(accesses: readonly RoleAccess[], { extensions }: Catalog): Warning[] {
  const offering = new Set([...extensions.functions].map(({ extension }) => extension));
  return [...new Set(accesses.flatMap(({ disclosure }) => disclosure.extensions))]
    .filter((name) => !offering.has(name))
    .map((name) =>
      warning(
        "upkeep",
        name,
        `The extension ${name} has no immutable function that a query could call, so listing it allows nothing. ` +
          "List under `functions` those of its functions that read no hidden data.",
      ),
    );
}
