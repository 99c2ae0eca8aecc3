import { hidesRows } from "../../../disclosure/disclosure.ts";
import { publicNames } from "../guard/access.ts";
import { qualifiedSql, quoteName } from "../names.ts";
import type { Relation } from "../schema/catalog.ts";
import { scalarOf } from "../schema/types.ts";
import { NUMBERS } from "./other-values.ts";
import type { ScratchSession } from "./scratch-session.ts";
import { POSITION, type Workshop } from "./workshop.ts";

// The promise leaves out the order of stored rows and the planner's summaries. So both twins get the same of each, or
// a sound policy would fail.

/** Each table that stores rows, and its oid, which is the same in both twins. */
const HEAPS = `SELECT c.oid::regclass, c.oid FROM pg_catalog.pg_class c JOIN pg_catalog.pg_attribute ON attrelid = c.oid
  WHERE attname = '${POSITION}' AND relkind = 'r' ORDER BY c.oid`;
const SIZE = "SELECT pg_catalog.pg_relation_size($1::regclass)";

/** Versions of rows that were never committed take up pages, and the planner counts pages. */
const CREATE_PAD = `CREATE FUNCTION pg_temp.pad(heap regclass, bytes int8) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    positions int8[];
    turn int := 0;
  BEGIN
    EXECUTE format('SELECT array_agg(${POSITION}) FROM ONLY %s', heap) INTO positions;
    WHILE positions IS NOT NULL AND pg_relation_size(heap) < bytes LOOP
      EXECUTE format('UPDATE ONLY %s SET ${POSITION} = $1 WHERE ${POSITION} = $1', heap)
        USING positions[1 + turn % cardinality(positions)];
      turn := turn + 1;
    END LOOP;
    RAISE 'undo';
  EXCEPTION WHEN raise_exception THEN RETURN;
  END $$`;

const roots = ({ tables }: Workshop): Relation[] => tables.filter(({ parents }) => parents.length === 0);

export async function addPositions(session: ScratchSession, workshop: Workshop): Promise<void> {
  for (const { sqlName } of roots(workshop)) await session.run(`ALTER TABLE ${sqlName} ADD ${POSITION} int8`);
}

/** GiST and its kin are built with an element of chance, which shows in the order of rows where the guard allows it. */
export async function dropChanceIndexes(session: ScratchSession, { access }: Workshop): Promise<void> {
  for (const relation of access.catalog.byOid.values()) {
    const showing = access.tablesShowing(relation);
    if (showing.length === 0 || showing.some(hidesRows)) continue;
    for (const { name, columns, isBtree } of relation.indexes) {
      const isPublic = showing.every((table) => columns.every((column) => publicNames(table).has(column)));
      if (isPublic && !isBtree) await session.refusalOf(`DROP INDEX ${qualifiedSql(relation.schema, name)}`);
    }
  }
}

export async function indexPositions(session: ScratchSession): Promise<void> {
  for (const [heap, oid] of await session.run(HEAPS))
    await session.run(`CREATE INDEX ${POSITION}_${oid} ON ${heap} (${POSITION})`);
}

export async function dropPositions(session: ScratchSession, workshop: Workshop): Promise<void> {
  for (const { sqlName } of roots(workshop)) await session.run(`ALTER TABLE ${sqlName} DROP ${POSITION}`);
}

/** Puts the rows that an UPDATE has moved back in order, and gives each table the same size in both twins. */
export async function layOutAlike(
  sessions: readonly [ScratchSession, ScratchSession],
  workshop: Workshop,
): Promise<void> {
  const inBoth = (sql: string, values?: string[]): Promise<string[][]> =>
    Promise.all(sessions.map((session) => session.list(sql, values)));
  const heaps = (await sessions[0].run(HEAPS)) as string[][];
  for (const [heap, oid] of heaps) await inBoth(`CLUSTER ${heap} USING ${POSITION}_${oid}`);
  // The owner's own CLUSTER may order rows by hidden values, and the guard must then sort them.
  for (const { sqlName, indexes, kind } of workshop.access.catalog.byOid.values()) {
    const index = indexes.find(({ isClustered }) => isClustered);
    if (!index || kind !== "r") continue;
    for (const session of sessions) await session.refusalOf(`CLUSTER ${sqlName} USING ${quoteName(index.name)}`);
  }
  await inBoth(CREATE_PAD);
  for (const [heap = ""] of heaps) {
    const sizes = (await inBoth(SIZE, [heap])).map(Number);
    if (sizes[0] === sizes[1]) continue;
    await inBoth("SELECT pg_temp.pad($1, $2)", [heap, String(Math.max(...sizes))]);
    await inBoth(`REINDEX TABLE ${heap}`);
    // This records the new size, and leaves the other columns' statistics alone.
    await inBoth(`ANALYZE ${heap} (${POSITION})`);
  }
  for (const table of workshop.tables) await analyseHiddenValues(sessions, table, workshop);
}

/**
 * The twin has the original's statistics. But a caller must not be able to try values against those of hidden rows,
 * so each gets its own for the columns in which that changes no summary that a plan depends on.
 */
async function analyseHiddenValues(
  sessions: readonly ScratchSession[],
  table: Relation,
  { access, reliedOn }: Workshop,
): Promise<void> {
  const { catalog, disclosure } = access;
  const { rows: filter, columns = [] } = disclosure.tables.get(table.policyName) ?? {};
  if (filter === undefined || table.kind !== "r" || catalog.lineage.hasHeirs(table)) return;
  const views = disclosure.tables.items.map((each) => catalog.relationOf(each).sources.columns.get(table.oid));
  const isPlannedBy = (name: string): boolean =>
    filter.toLowerCase().includes(name.toLowerCase()) ||
    table.indexes.some((index) => index.columns.includes(name)) ||
    [reliedOn.get(table), ...views].some((names) => names?.has(name));
  for (const { name, mask } of columns) {
    const column = table.columns.get(name);
    if (mask || !column || !NUMBERS.includes(scalarOf(column.type)) || isPlannedBy(name)) continue;
    for (const session of sessions) {
      const [distinct = "0"] = await session.list(
        "SELECT n_distinct FROM pg_catalog.pg_stats WHERE (schemaname, tablename, attname) = ($1, $2, $3)",
        [table.schema, table.name, name],
      );
      await session.run(`ALTER TABLE ${table.sqlName} ALTER ${quoteName(name)} SET (n_distinct = ${Number(distinct)})`);
      await session.run(`ANALYZE ${table.sqlName} (${quoteName(name)})`);
    }
  }
}
