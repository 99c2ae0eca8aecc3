import { constants } from "@photostructure/sqlite";
import type { SourceRelation } from "../../../disclosure/source-schema.ts";
import { isWord, type Token } from "../../../sql/tokens.ts";
import { TABLE_FUNCTIONS } from "../guard/allowed-functions.ts";
import { ATTACHED, opensBtree, opensVirtualTable, programOf } from "../guard/program.ts";
import type { Authorizer, Source } from "../guard/source.ts";
import { foldCase, possibleNames } from "../tokens.ts";

/** The functions that a view can call only because the schema is trusted. */
const NEEDS_TRUST =
  /^(regexp|median|percentile\w*|match|bm25|highlight|snippet|matchinfo|offsets|optimize|fts5|fts5_get_locale|rtree\w+)$/i;

/** Asks SQLite what each view reads. The open form hides a view by this, so it errs towards "reads more". */
export function traceView(
  view: SourceRelation,
  source: Source,
  relations: ReadonlyMap<string, SourceRelation>,
  tableAtPage: ReadonlyMap<number, string>,
): Pick<SourceRelation, "reads" | "needsListing" | "broken"> {
  const reads = new Map<SourceRelation, Set<string>>();
  const rewritten = source.rewrittenView(view.name);
  let isTraceable = true;
  let needsTrust = false;
  const note = (name: string | null | undefined, column?: string | null): void => {
    const relation = relations.get(foldCase(name ?? ""));
    if (!relation && column && !TABLE_FUNCTIONS.includes(name ?? "")) isTraceable = false;
    if (!relation) return;
    const columns = reads.get(relation) ?? new Set();
    reads.set(relation, column ? columns.add(column) : columns);
  };
  const listen: Authorizer = (action, table, column, _schema, enclosing) => {
    if (action === constants.SQLITE_READ) note(table, column);
    if (action === constants.SQLITE_FUNCTION && NEEDS_TRUST.test(column ?? "")) needsTrust = true;
    if (relations.get(foldCase(enclosing ?? ""))?.kind === "view") note(enclosing);
    return constants.SQLITE_OK;
  };
  const select = `SELECT * FROM ${source.relationSql(view.name)}`;
  const program = source.authorizedBy(listen, () => programOf(source.database, select));
  for (const [, opcode, , rootPage, database] of program) {
    if (!opensBtree(opcode)) continue;
    const table = database === ATTACHED ? tableAtPage.get(rootPage) : undefined;
    if (!relations.has(foldCase(table ?? ""))) isTraceable = false;
    note(table);
  }
  for (const name of rewritten?.views ?? []) {
    for (const column of relations.get(foldCase(name))?.columns ?? []) note(name, column.name);
  }
  const tokens = [...new Set([view, ...reads.keys()])].flatMap(({ name }) => source.viewTokens(name));
  if (opensVirtualTable(program, source.tableFunctions)) {
    const pragma = [...possibleNames(tokens)].find((name) => name.startsWith("pragma_") && !source.catalog.has(name));
    return pragma ? { broken: `${pragma} would describe this server's connection.` } : { reads: "unknown" };
  }
  if (!isTraceable) return { reads: "unknown" };

  // The authorizer is not told of the columns that NATURAL and USING compare.
  const isNatural = tokens.some((token) => isWord(token, "natural"));
  const listedInUsing = possibleNames(
    tokens.flatMap((token, at) => (isWord(token, "using") ? untilClosed(tokens.slice(at + 1)) : [])),
  );
  reads.delete(view);
  const traced = [...reads].map(([relation, reported]) => {
    const joined = relation.columns.filter(({ name }) => isNatural || listedInUsing.has(foldCase(name)));
    return { relation: relation.name, columns: [...new Set([...reported, ...joined.map(({ name }) => name)])] };
  });
  // The authorizer does not hear of a generated column's functions.
  needsTrust ||= program.some(([, , , , , called]) => called === "regexp(2)");
  return { reads: traced, needsListing: needsTrust || rewritten !== undefined };
}

function untilClosed(tokens: readonly Token[]): Token[] {
  const end = tokens.findIndex(({ text }) => text === ")");
  return tokens.slice(0, end);
}
