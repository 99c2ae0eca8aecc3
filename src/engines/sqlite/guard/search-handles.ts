import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import { Refusal } from "../../../errors.ts";
import type { BoundValue } from "../file/driver.ts";
import { SEARCH_FUNCTIONS } from "./allowed-functions.ts";
import type { Instruction } from "./program.ts";

// A full-text table has a column of its own name, the handle, which ties bm25() and its like to the search. As a value
// it counts the searches on this connection, or after '*reads' the pages read. Both include the work of the owner's
// SQL on hidden rows. So a handle may only be those functions' first argument, and nothing else may be.

const WRITES_P2 = new Set(["Integer", "Int64", "Real", "String8", "Blob", "Variable", "SCopy", "Rowid"]);
const WRITES_P3 = new Set(["Column", "VColumn", "Concat", "Add", "Subtract", "Multiply", "Function", "PureFunc"]);

/** `searched` holds the full-text tables by their addresses. */
export function checkSearchHandles(
  program: readonly Instruction[],
  searched: ReadonlyMap<unknown, DisclosedTable>,
  values: readonly BoundValue[],
): void {
  const handleOf = new Map<number, number | undefined>();
  for (const [, opcode, cursor, , , address] of program) {
    if (opcode === "VOpen") handleOf.set(cursor, searched.get(address)?.columns.length);
  }
  // The registers that hold a handle. Each must reach its function unchanged, so it was loaded for nothing else.
  const waiting = new Set<number>();
  const handed = new Set<number>();
  for (const instruction of program) {
    const [, opcode, p1, p2, p3, p4] = instruction;
    const called = opcode === "Function" ? String(p4).replace(/\(.*/s, "").toLowerCase() : "";
    if (SEARCH_FUNCTIONS.has(called) && (called === "match" || !waiting.delete(p2))) throw misplacedSearch();
    if (waiting.size > 0 && mayOverwrite(instruction, waiting)) throw misplacedSearch();
    if (opcode === "VColumn" && handleOf.get(p1) === p2) {
      waiting.add(p3);
      handed.add(p1);
    }
  }
  if ([...handleOf.values()].filter((handle) => handle !== undefined).length > 1) checkWords(program, handed, values);
}

/**
 * After '*reads', a function would run or fail by whether that count is the handle of another open search. So among
 * several searches, one that hands on its handle needs words that can be seen here.
 */
function checkWords(
  program: readonly Instruction[],
  cursors: ReadonlySet<number>,
  values: readonly BoundValue[],
): void {
  // Where the branches of a CASE or a coalesce() meet.
  const joins = new Set(program.flatMap(([, opcode, , to]) => (opcode === "Goto" || opcode === "NotNull" ? to : [])));
  for (const [at, opcode, cursor, , plan, letters] of program) {
    if (opcode !== "VFilter" || !cursors.has(cursor)) continue;
    // The arguments are loaded, then the plan's number, then their count. FTS5 gives each a letter, or a sign if it bounds the rowid.
    const count = program[at - 1]?.[2] ?? 0;
    const kinds = String(letters).match(/\D/g) ?? [];
    const arePlain = program.slice(at - 2 - count, at - 2).every(([address, load, p1, p2, , text], position) => {
      if (joins.has(address + 1)) return false;
      if (/[=<>]/.test(kinds[position] ?? "")) return true;
      const words = load === "Variable" ? values[p1 - 1] : load === "String8" ? text : "*";
      return p2 === plan + 2 + position && !String(words).startsWith("*");
    });
    if (arePlain) continue;
    throw new Refusal("QUERY_REJECTED", "With several searches, bm25() and its like need plain search words.", {
      hint: "Give the words as one string or one parameter that does not begin with *, or send each search by itself.",
    });
  }
}

/** True for any instruction that is not known, and so also at the program's end. */
function mayOverwrite([, opcode, p1, p2, p3]: Instruction, registers: ReadonlySet<number>): boolean {
  if (WRITES_P2.has(opcode) || ((opcode === "Copy" || opcode === "Null") && p3 === 0)) return registers.has(p2);
  if (opcode === "RealAffinity") return registers.has(p1);
  return WRITES_P3.has(opcode) ? registers.has(p3) : opcode !== "Once";
}

function misplacedSearch(): Refusal {
  return new Refusal("QUERY_REJECTED", "A full-text table's name, MATCH or a search function is out of place.", {
    hint:
      "Write WHERE t MATCH 'words' on a full-text table t, with any OR or NOT inside the words. Otherwise use t only " +
      "as the first argument of bm25(), snippet() or highlight(), with plain values after it and before any grouping. " +
      "On other tables, use LIKE.",
  });
}
