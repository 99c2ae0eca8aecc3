import type { DisclosedTable } from "../../disclosure/disclosure.ts";
import type { ColumnsRead } from "../../guard/query.ts";
import { isWord, type Token } from "../../sql/tokens.ts";
import { MAIN, opensBtree } from "./guard/program.ts";
import type { Rehearsed, StandInBtree } from "./guard/rehearsal.ts";
import type { Storage } from "./guard/storage.ts";

// For the audit log. Privacy does not depend on it.

const USES_ROWID = new Set(["Rowid", "IdxRowid", "SeekRowid", "NotExists"]);
const SEEKS = new Set(["SeekGE", "SeekGT", "SeekLE", "SeekLT"]);

/** What SQLite told the rehearsal's authorizer, and what it keeps from an authorizer. */
export function findColumnsRead(
  rehearsed: Rehearsed,
  tokens: readonly Token[],
  tables: readonly DisclosedTable[],
  storageOf: (table: DisclosedTable) => Storage,
): ColumnsRead[] {
  const joinsByName = tokens.some((token) => isWord(token, "natural", "using"));
  const inProgram = joinsByName ? columnsInProgram(rehearsed, storageOf) : undefined;
  return tables.map((table) => {
    // The words of a search can name any column.
    const isSearched = rehearsed.isSearch && table.searchModule !== undefined;
    const isRead = (name: string): boolean =>
      isSearched || !!rehearsed.reads.get(table.name)?.has(name) || !!inProgram?.get(table.name)?.has(name);
    return { table: table.name, columns: table.columns.map(({ name }) => name).filter(isRead) };
  });
}

/** Only the program shows what NATURAL and USING compare. An index that it opens counts with all its columns. */
function columnsInProgram(
  { program, btrees }: Rehearsed,
  storageOf: (table: DisclosedTable) => Storage,
): Map<string, Set<string | undefined>> {
  const found = new Map<string, Set<string | undefined>>();
  const add = ({ table }: StandInBtree, column: string | undefined): void => {
    found.set(table.name, (found.get(table.name) ?? new Set<string | undefined>()).add(column));
  };
  // In the program's order, since one cursor may be opened on several indexes in turn.
  const cursors = new Map<number, StandInBtree | undefined>();
  for (const [, opcode, cursor, p2, database, p4] of program) {
    if (opensBtree(opcode)) cursors.set(cursor, database === MAIN ? btrees.get(p2) : undefined);
    const btree = cursors.get(cursor);
    if (!btree) continue;
    if (opensBtree(opcode)) for (const name of btree.key) add(btree, name);
    else if (opcode === "Column" && !btree.isIndex) add(btree, btree.table.columns[p2]?.name);
    else if (USES_ROWID.has(opcode) || (SEEKS.has(opcode) && (!btree.isIndex || Number(p4) > btree.key.length))) {
      // An index has the rowid after its key, and a seek says how many fields it compares.
      add(btree, storageOf(btree.table).publicRowidAlias);
    }
  }
  return found;
}
