import { type DisclosedTable, sourceOf } from "../../../disclosure/disclosure.ts";
import { ConfigError } from "../../../errors.ts";
import type { Scope } from "../../../guard/query.ts";
import { PLANTED } from "../../../masks/scramble.ts";
import type { Scratch, Twins } from "../../engine.ts";
import type { RoleAccess } from "../guard/access.ts";
import type { Relation } from "../schema/catalog.ts";
import type { Connections, Transaction } from "../wire/connections.ts";
import { admit, type Builder, chooseBuilder, installExtensions } from "./builder.ts";
import { TableCopy } from "./copy-rows.ts";
import { prepareEachThatFits } from "./each-that-fits.ts";
import { Findings } from "./findings.ts";
import { readersOfKept } from "./kept-secrets.ts";
import { addPositions, dropChanceIndexes, dropPositions, indexPositions, layOutAlike } from "./layout.ts";
import { fillViews, refillViews } from "./materialised-views.ts";
import { listedFunctions } from "./reads.ts";
import { addConstraints, rebuild } from "./rebuild.ts";
import { reliedOn } from "./relied-on.ts";
import { Scrambler } from "./scrambler.ts";
import { checkScratchServer, createDatabase, databaseOn, type Rights } from "./scratch-server.ts";
import { Refused, ScratchSession } from "./scratch-session.ts";
import { readPart, readServed, rowsOf } from "./served.ts";
import { readStructure, type Structure } from "./structure.ts";
import { thinOut } from "./thin-out.ts";
import { filterSql, ownRows, POSITION, type Workshop } from "./workshop.ts";

interface Original {
  readonly name: string;
  readonly builder: Builder;
  readonly structure: Structure;
  readonly workshop: Workshop;
  readonly materialised: readonly Relation[];
}

/**
 * Builds a sample of the served database on the scratch server, and clones it. The clone has the same statistics and
 * oids, on which plans and hash orders depend. Then the clone is scrambled.
 */
export async function buildTwins(
  connections: Connections,
  access: RoleAccess,
  { variables }: Scope,
  scratch: Scratch,
  onProgress: (step: string) => void,
): Promise<Twins> {
  try {
    const rights = await checkScratchServer(scratch.server);
    const start = { access, variables, onProgress, findings: new Findings() };
    const built = await readServed(connections, (served) => buildOriginal(served, scratch, rights, start));
    const { name } = await createDatabase(scratch, [`TEMPLATE ${built.name}`]);
    await admit(scratch, built.builder, name);
    const original = databaseOn(built.builder.server, built.name, built.structure.settings);
    const twin = databaseOn(built.builder.server, name, built.structure.settings);
    await ScratchSession.on(original, (first) => ScratchSession.on(twin, (second) => makeDiffer(first, second, built)));

    const { findings } = start;
    const hidden = [...access.catalog.byOid.values()].filter(
      ({ policyName }) => !access.disclosure.tables.get(policyName),
    );
    return {
      original: original.address,
      twin: twin.address,
      passwordCommand: twin.passwordCommand,
      changedValues: findings.changedValues,
      removedRows: findings.removedRows,
      hiddenTables: hidden.map(({ policyName }) => policyName),
      hiddenTablesInSql: hidden.map(({ sqlName }) => sqlName),
      untouched: [...findings.untouched],
      scrambled: [...findings.scrambled],
      readersOfKept: readersOfKept(built.workshop, built.structure),
      functions: listedFunctions(access.catalog, built.structure),
      cutTables: [...findings.cutTables],
      madeUp: [...findings.madeUp],
      notRebuilt: [...findings.missing],
      unread: findings.unread(access),
    };
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    throw new ConfigError(
      `Cannot build the twins: ${error.message}. The message may quote a value, and is in the scratch server's log.`,
    );
  }
}

async function buildOriginal(
  served: Transaction,
  scratch: Scratch,
  rights: Rights,
  start: Omit<Workshop, "tables" | "reliedOn">,
): Promise<Original> {
  const { access, findings, onProgress } = start;
  const { catalog } = access;
  onProgress("rebuilding the structure");
  const structure = await readStructure(served, access);
  const { name, clause } = await createDatabase(scratch, structure.locales);
  if (clause !== structure.locales[0]) findings.notRebuilt("the database's locale", "the scratch server lacks it");
  const builder = await chooseBuilder(scratch, rights, name, structure);
  await installExtensions(scratch, builder, name, structure, findings);

  const all = [...catalog.byOid.values()].filter(({ kind, isPartition }) => /[rp]/.test(kind) && !isPartition);
  const tables = all.filter(({ oid }) => structure.relations.get(oid)?.isFromExtension === false);
  for (const table of all) if (!tables.includes(table)) findings.leave(table.policyName, "an extension brings it");
  const workshop = { ...start, tables, reliedOn: reliedOn(access, structure) };

  return ScratchSession.on(databaseOn(builder.server, name, structure.settings), async (session) => {
    await rebuild(session, structure, catalog, findings);
    await prepareEachThatFits(session);
    await dropChanceIndexes(session, workshop);
    await addPositions(session, workshop);
    for (const table of tables) await new TableCopy(served, session, table, workshop).run(scratch.sampleRows);
    await indexPositions(session);
    await session.run("ANALYZE");
    const materialised = await fillViews(session, structure, workshop);
    for (const { sqlName } of materialised) await session.run(`ANALYZE ${sqlName}`);
    for (const table of access.disclosure.tables.items) await noteIfEmptied(served, session, sourceOf(table), workshop);
    return { name, builder, structure, workshop, materialised };
  });
}

/** A cut or a made-up value can leave a view, or a filter with a subquery, without rows. No leak could show there. */
async function noteIfEmptied(
  served: Transaction,
  session: ScratchSession,
  table: DisclosedTable,
  workshop: Workshop,
): Promise<void> {
  const { access, findings } = workshop;
  const relation = access.catalog.relationOf(table);
  if (findings.restsOnHollow(relation, access.catalog)) return;
  const anyRow = `SELECT FROM ${table.sqlName} WHERE ${filterSql(table, workshop)} LIMIT 1`;
  // One that fails is reported when its columns are compared.
  if ((await session.refusalOf(anyRow)) || (await session.run(anyRow)).length > 0) return;
  const servedRows = await readPart(served, table.name, async () => {
    const unfilled = "SELECT FROM pg_class WHERE oid = ANY ($1) AND NOT relispopulated";
    if ((await rowsOf(served, unfilled, [`{${[relation.oid, ...relation.sources.columns.keys()]}}`])).length > 0)
      return [];
    await served.send(access.catalog.path.enter);
    return rowsOf(served, anyRow);
  });
  if (servedRows.length === 0) return;
  findings.untested.add(relation);
  findings.leave(`visible rows of ${table.name}`, "the sample has none");
}

async function makeDiffer(original: ScratchSession, twin: ScratchSession, built: Original): Promise<void> {
  const { workshop, structure, materialised } = built;
  const { findings } = workshop;
  await prepareEachThatFits(twin);
  const removals = new Map<Relation, number[]>();
  const summary = workshop.access.disclosure.tables.items.find((table) => table.summary);
  for (const table of summary ? [] : workshop.tables)
    removals.set(table, await new Scrambler(twin, table, workshop).run());

  workshop.onProgress("putting the rows in order");
  await layOutAlike([original, twin], workshop);
  for (const [table, positions] of removals) {
    await twin.run(`DELETE FROM ${ownRows(table)} WHERE ${POSITION} = ANY ($1)`, [`{${positions}}`]);
    findings.removedRows += positions.length;
  }
  if (summary) await thinOut(twin, summary, workshop);
  for (const session of [original, twin]) {
    await dropPositions(session, workshop);
    await refillViews(session, materialised, workshop);
    await addConstraints(session, structure, findings);
  }
  // Whether a schema exists is hidden too.
  await twin.run(`CREATE SCHEMA IF NOT EXISTS ${PLANTED.text}`);
}
