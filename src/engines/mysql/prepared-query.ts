import { type QueryRequest, SchemaChanged } from "../../guard/query.ts";
import type { Plan, Prepared } from "../../guard/session.ts";
import { groupsByPseudonym } from "./compatibility/group-by-key.ts";
import { labelsOf } from "./compatibility/labels.ts";
import { noteOnCutLists, notesOn } from "./compatibility/notes.ts";
import { compileFailure, ERRORS, generalFailure, runFailure } from "./failures.ts";
import { type CheckedQuery, type GuardedQuery, guardQuery } from "./guard/guarded-query.ts";
import { proveNoTableIsLeft } from "./guard/probe.ts";
import { UNIQUE_NAME } from "./guard/unique-name.ts";
import type { Catalog } from "./schema/catalog.ts";
import type { Relation } from "./schema/relation.ts";
import { toCell } from "./values.ts";
import { type Field, StatementFailed, type Transaction } from "./wire/transaction.ts";

/** A name that the guard has added. A column's label may end in the middle of one. */
const OUR_NAME = new RegExp(String.raw`${UNIQUE_NAME}\w*(?: AS )?|\bq[\da-f]{8,23}$`, "g");

/** Compiles the guarded query, in a transaction that holds its tables as the catalog describes them. */
export async function prepareQuery(
  transaction: Transaction,
  checked: CheckedQuery,
  request: QueryRequest,
): Promise<Prepared> {
  const guarded = guardQuery(checked, request);
  await holdRelations(transaction, guarded.relations, checked.catalog, request);
  const { fields, dropsGroupCheck } = await compile(transaction, guarded, checked, request).catch((error) => {
    throw error instanceof StatementFailed ? (generalFailure(error) ?? compileFailure(error, checked)) : error;
  });
  const { tokens, outline } = checked;
  const sentLabels = fields.map(({ name }) => name);
  const columns = labelsOf(sentLabels, { sql: request.sql, tokens }, guarded.callers, outline).map((label) =>
    label.replace(OUR_NAME, ""),
  );
  const notes = notesOn(checked, guarded, request.scope.disclosure);

  const read: Plan["read"] = async (add) => {
    if (guarded.usesKey) await transaction.usePseudonymKey(request.scope.pseudonymKey);
    await transaction.depart({ ...guarded.departures, dropsGroupCheck });
    let isFull = false;
    const onRow = (row: (Buffer | null)[], types: readonly Field[]): boolean => {
      // Most results end with the first row that is left out, so only a second one stops the statement.
      if (isFull) return false;
      isFull = !add(row.map((bytes, at) => toCell(bytes, types[at] as Field, request.limits.max_cell_bytes)));
      return true;
    };
    await transaction.stream(guarded.sql, onRow).catch((error) => {
      throw error instanceof StatementFailed ? (generalFailure(error) ?? runFailure(error, checked)) : error;
    });
    if (!isFull) notes.push(...(await noteOnCutLists(transaction, tokens)));
  };
  // One plan is enough: the projections leave the server no way to a hidden order.
  return { compile: () => columns, plans: () => [{ hasHiddenOrder: false, columns, notes, read }] };
}

/** Opening a table takes a lock that keeps migrations out until the transaction ends. */
async function holdRelations(
  transaction: Transaction,
  relations: readonly Relation[],
  catalog: Catalog,
  { dryRun }: QueryRequest,
): Promise<void> {
  if (relations.length > 0 && !dryRun) {
    const opened = relations.map(({ sqlName }) => ` AND EXISTS (SELECT 1 FROM ${sqlName})`);
    await transaction.rows(`SELECT 1 FROM DUAL WHERE FALSE${opened.join("")}`).catch((error) => {
      throw error instanceof StatementFailed ? (generalFailure(error) ?? new SchemaChanged()) : error;
    });
  }
  const names = relations.map(({ name }) => name);
  if (!(await catalog.isCurrent(transaction, names))) throw new SchemaChanged();
}

/** The probe comes first, since an error of the real query could tell of a table that was missed. */
async function compile(
  transaction: Transaction,
  { probe, sql }: GuardedQuery,
  checked: CheckedQuery,
  request: QueryRequest,
): Promise<{ fields: Field[]; dropsGroupCheck?: boolean }> {
  await proveNoTableIsLeft(transaction, probe);
  try {
    return { fields: await transaction.prepare(sql) };
  } catch (error) {
    const mayRegroup = error instanceof StatementFailed && error.errno === ERRORS.notGrouped;
    const fields = mayRegroup && (await groupsByPseudonym(transaction, checked, request));
    if (!fields) throw error;
    return { fields, dropsGroupCheck: true };
  }
}
