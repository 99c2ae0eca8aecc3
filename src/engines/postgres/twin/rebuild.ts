import { quoteName } from "../names.ts";
import type { Catalog, Relation } from "../schema/catalog.ts";
import type { Findings } from "./findings.ts";
import type { ScratchSession } from "./scratch-session.ts";
import type { Definition, Structure } from "./structure.ts";

const MISSING = "SELECT name FROM json_array_elements_text($1) name WHERE to_regclass(name) IS NULL";

type Failures = Map<Definition, string>;

/** Makes the empty database. What cannot be made gets a plain table in its place, so that the policy still applies. */
export function rebuild(session: ScratchSession, structure: Structure, catalog: Catalog, findings: Findings) {
  return asWritten(session, async () => {
    const all = [...catalog.byOid.values()];
    const tablesFirst = [...all.filter(({ view }) => !view), ...all.filter(({ view }) => view).sort(bySources)];
    let failures = await define(session, structure.beforeRows);
    const missing = (relations: readonly Relation[]): Promise<string[]> =>
      session.list(MISSING, [JSON.stringify(relations.map(({ sqlName }) => sqlName))]);
    const lacking = new Set(await missing(all));
    for (const relation of tablesFirst.filter(({ sqlName }) => lacking.has(sqlName))) {
      // An earlier stand-in may have been all that it lacked.
      if ((await missing([relation])).length === 0) continue;
      await makeStandIn(session, relation, structure, findings);
      failures = await define(session, [...failures.keys()], failures);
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
async function define(session: ScratchSession, wanted: readonly Definition[], known?: Failures): Promise<Failures> {
  const failures: Failures = new Map();
  for (const definition of wanted) {
    const { sql } = definition;
    const cause = sql ? (await session.refusalOf(sql))?.serverMessage : "it may reach outside the database";
    if (cause !== undefined) failures.set(definition, known?.get(definition) ?? cause);
  }
  return failures.size === wanted.length ? failures : define(session, [...failures.keys()], known);
}

/** A table's gets its rows, with text for each type that is missing. Any other stays empty. */
async function makeStandIn(session: ScratchSession, relation: Relation, structure: Structure, findings: Findings) {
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
