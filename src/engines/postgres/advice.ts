import { type Disclosure, isPublic } from "../../disclosure/disclosure.ts";
import { ignoresValue } from "../../policy/mask.ts";
import { permittedFunction } from "./guard/check-tree.ts";
import { ownerExpression } from "./guard/owner-sql.ts";
import { policyName, quoteName } from "./names.ts";
import type { Catalog, Relation } from "./schema/catalog.ts";
import { type Row, statement } from "./wire/client.ts";
import type { Transaction } from "./wire/connections.ts";

const NEW_ROLE = "private_db_mcp";
const MOST_NAMED = 5;

const ROLE = `SELECT current_user, current_database(), rolsuper, concat_ws(', ',
    CASE WHEN rolcreaterole THEN 'CREATEROLE' END, CASE WHEN rolcreatedb THEN 'CREATEDB' END,
    CASE WHEN rolreplication THEN 'REPLICATION' END, CASE WHEN rolbypassrls THEN 'BYPASSRLS' END,
    (SELECT string_agg(rolname, ', ' ORDER BY rolname) FROM pg_roles
      WHERE rolname ~ '^pg_' AND rolname <> 'pg_database_owner' AND pg_has_role(oid, 'MEMBER')))
  FROM pg_roles WHERE rolname = current_user`;

const WRITABLE = `SELECT oid FROM unnest($1::oid[]) oid
  WHERE has_table_privilege(oid, 'DELETE, TRUNCATE, TRIGGER') OR has_any_column_privilege(oid, 'INSERT, UPDATE')`;

/** Those written in SQL or a procedural language, which can read tables. An extension's are taken on trust. */
const OWNERS_CASTS = `SELECT castfunc::regprocedure FROM pg_cast JOIN pg_proc p ON p.oid = castfunc
  JOIN pg_language l ON l.oid = prolang WHERE p.oid >= 16384 AND lanname NOT IN ('c', 'internal')
    AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e')) ORDER BY p.oid`;

function some(names: readonly unknown[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** Compares the connected role's rights with what the policy needs, and names what else weakens the promise. */
export async function advise(
  transaction: Transaction,
  disclosures: readonly Disclosure[],
  catalog: Catalog,
): Promise<string[]> {
  const [roles, writable, casts]: [Row[], string[], Row[]] = [[], [], []];
  await transaction.finish([
    ...statement(ROLE, (row) => roles.push(row)),
    ...statement(WRITABLE, ([oid]) => writable.push(oid as string), [`{${[...catalog.byOid.keys()]}}`]),
    ...statement(OWNERS_CASTS, (row) => casts.push(row)),
  ]);
  const [role, database, isSuperuser, powers] = roles[0] ?? [];
  const needed = neededColumns(disclosures, catalog);
  const surplus = [...catalog.byOid.values()].flatMap((relation) => {
    const readable = [...relation.columns.values()].filter(
      ({ name, isReadable }) => isReadable && !needed.get(relation)?.has(name),
    );
    if (readable.length === 0) return [];
    return needed.has(relation) ? readable.map(({ name }) => `${relation.policyName}.${name}`) : relation.policyName;
  });
  const excess = [
    powers && `has ${powers}`,
    writable.length > 0 && `can change ${some(catalog.relationsOf(writable).map((each) => each.policyName))}`,
    surplus.length > 0 && `can read ${some(surplus)}`,
  ].filter(Boolean);

  const advice = clusteredByHidden(disclosures, catalog);
  if (casts.length > 0)
    advice.push(
      `A query can run these functions through a cast: ${some(casts.flat())}. Make sure that they read no hidden data.`,
    );
  if (isSuperuser !== "t" && excess.length === 0) return advice;
  return [
    ...advice,
    `The role "${role}" has more rights than the policy needs: it ${isSuperuser === "t" ? "is a superuser" : excess.join("; it ")}. ` +
      "The policy holds all the same, but a role with only these rights is a second lock:",
    `CREATE ROLE ${NEW_ROLE} LOGIN; -- then, in psql: \\password ${NEW_ROLE}`,
    ...grants(database ?? "", needed, disclosures, catalog).map((grant) => `GRANT ${grant} TO ${NEW_ROLE};`),
  ];
}

function neededColumns(disclosures: readonly Disclosure[], catalog: Catalog): Map<Relation, Set<string>> {
  const needed = new Map<Relation, Set<string>>();
  const need = (relation: Relation, isNeeded: (name: string) => boolean): void => {
    needed.set(
      relation,
      new Set([...relation.columns.keys()].filter((name) => isNeeded(name) || needed.get(relation)?.has(name))),
    );
  };
  for (const table of disclosures.flatMap(({ tables }) => tables.items)) {
    const read = table.columns.filter(({ mask }) => !(mask && ignoresValue(mask))).map(({ name }) => name);
    need(catalog.relationOf(table), (name) => read.includes(name));
    for (const written of [table.rows, ...table.columns.map(({ computed }) => computed)]) {
      if (written === undefined) continue;
      const { relations, names } = ownerExpression(written, catalog.relationOf(table), catalog, () => "$1");
      for (const relation of relations) need(relation, (name) => names.has(name) || names.has("*"));
    }
  }
  // Even count(*) takes the right to read one column.
  for (const [{ columns }, names] of needed) for (const name of columns.keys()) if (names.size === 0) names.add(name);
  return needed;
}

function grants(
  database: string,
  needed: Map<Relation, Set<string>>,
  disclosures: readonly Disclosure[],
  catalog: Catalog,
): string[] {
  const permitted = disclosures.flatMap(({ functions }) => functions).map((name) => permittedFunction(name, catalog));
  const functions = catalog.functions.filter(({ schema, name }) => permitted.includes(policyName(schema, name)));
  const schemas = new Set([...needed.keys(), ...functions].map(({ schema }) => schema));
  return [
    `CONNECT ON DATABASE ${quoteName(database)}`,
    ...[...schemas].map((schema) => `USAGE ON SCHEMA ${quoteName(schema)}`),
    ...[...needed].map(
      ([{ sqlName }, names]) =>
        `SELECT${names.size > 0 ? ` (${[...names].map(quoteName).join(", ")})` : ""} ON ${sqlName}`,
    ),
    ...functions.map(({ signature }) => `EXECUTE ON ROUTINE ${signature}`),
  ];
}

function clusteredByHidden(disclosures: readonly Disclosure[], catalog: Catalog): string[] {
  const tables = disclosures
    .flatMap((disclosure) => disclosure.tables.items)
    .filter((table) => {
      const shown = table.columns.filter(isPublic).map(({ name }) => name);
      const clustered = catalog.relationOf(table).indexes.find(({ isClustered }) => isClustered);
      return clustered?.columns.some((column) => !shown.includes(column ?? ""));
    });
  return [...new Set(tables.map(({ name }) => name))].map(
    (name) =>
      `${name} is clustered by a masked column, so the order of its rows tells of it. CLUSTER it by another index.`,
  );
}
