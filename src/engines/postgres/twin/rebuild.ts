import { quoteName } from "../names.ts";
import type { Catalog, Relation } from "../schema/catalog.ts";
import type { Findings } from "./findings.ts";
import type { ScratchSession } from "./scratch-session.ts";
import type { Definition, Structure } from "./structure.ts";

const MISSING = "SELECT name FROM json_array_elements_text($1) name WHERE to_regclass(name) IS NULL";

type Failures = Map<Definition, string>;

/** Makes the empty database. What cannot be made gets a plain table in its place, so that the policy still applies. */
export function rebuild(
  session: ScratchSession,
  structure: Structure,
  catalog: Catalog,
  findings: Findings,
): Promise<void> {
  const missingOf = async (relations: readonly Relation[]): Promise<Relation[]> => {
    const names = new Set(await session.list(MISSING, [JSON.stringify(relations.map(({ sqlName }) => sqlName))]));
    return relations.filter(({ sqlName }) => names.has(sqlName));
  };
  return asWritten(session, async () => {
    let failures = await define(session, structure.beforeRows);
    const missing = await missingOf([...catalog.byOid.values()]);
    const tables = missing.filter(({ view }) => !view);
    const views = missing.filter(({ view }) => view).sort(bySources);
    // One view at a time, since an earlier stand-in may have been all that it lacked.
    for (const group of [tables, ...views.map((view) => [view])]) {
      const lacking = await missingOf(group);
      for (const relation of lacking) await makeStandIn(session, relation, structure, findings);
      if (lacking.length > 0) failures = await define(session, [...failures.keys()], failures);
    }
    for (const [{ label }, cause] of failures) findings.notRebuilt(label, cause);
  });
}

export function addConstraints(session: ScratchSession, { afterRows }: Structure, findings: Findings): Promise<void> {
  return asWritten(session, async () => {
    for (const [{ label }, cause] of await define(session, afterRows)) findings.notRebuilt(label, cause);
  });
}

/** A view has more sources than any view that it reads. */
export function bySources(left: Relation, right: Relation): number {
  return left.sources.columns.size - right.sources.columns.size;
}

/** The catalog wrote the definitions for an empty search path. */
async function asWritten(session: ScratchSession, work: () => Promise<void>): Promise<void> {
  await session.run("SET search_path = pg_catalog");
  await session.run("SET check_function_bodies = off");
  await work();
  await session.run("RESET search_path");
}

/** Tries each again for as long as any succeeds, which finds an order. Returns the rest, each with its first cause. */
export async function define(
  session: ScratchSession,
  wanted: readonly Definition[],
  known?: Failures,
): Promise<Failures> {
  const failures: Failures = new Map();
  for (const definition of wanted) {
    const { sql } = definition;
    const cause = sql ? (await session.refusalOf(sql))?.serverMessage : "it may reach outside the database";
    if (cause !== undefined) failures.set(definition, known?.get(definition) ?? cause);
  }
  return failures.size === wanted.length ? failures : define(session, [...failures.keys()], known);
}

/** A table's gets its rows, with text for each type that is missing. Any other stays empty. */
async function makeStandIn(
  session: ScratchSession,
  relation: Relation,
  structure: Structure,
  findings: Findings,
): Promise<void> {
  const { isFromExtension = true, storage = "" } = structure.relations.get(relation.oid) ?? {};
  const columns: string[] = [];
  for (const column of relation.columns.values()) {
    const lacksType = await session.refusalOf(`SELECT NULL::${column.typeName}`);
    const isPlain = lacksType || column.generated;
    if (isPlain) findings.plainColumns.add(column);
    columns.push(`${quoteName(column.name)} ${isPlain ? "text" : column.typeName}`);
  }
  await session.run(`CREATE TABLE ${relation.sqlName} (${columns}) ${storage}`);
  if (isFromExtension || !/[rp]/.test(relation.kind)) findings.hollow.add(relation);
  if (relation.kind === "f") findings.notRebuilt(`the foreign table ${relation.policyName}`, "it is on another server");
}
