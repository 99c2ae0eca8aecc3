import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import { Refusal } from "../../../errors.ts";
import type { BoundValue } from "../file/driver.ts";
import { ATTACHED, type Instruction, opensBtree, opensVirtualTable, TEMP, writes } from "./program.ts";
import { checkSearchHandles } from "./search-handles.ts";
import type { Btree } from "./storage.ts";

/** Everything that a statement may open. */
export interface Openable {
  readonly sourceBtrees: ReadonlyMap<number, Btree>;
  /** Those that barriers read, where order does not show. Only the rehearsal keeps the caller's own SQL off them. */
  readonly barrierRootPages: ReadonlySet<number>;
  readonly copyRootPages: ReadonlySet<number>;
  readonly tableFunctions: ReadonlySet<unknown>;
  /** The full-text tables that are read as they are, by address. */
  readonly searched: ReadonlyMap<unknown, DisclosedTable>;
}

/**
 * The last check, on the very program that will run. Refuses one that writes or opens anything else. Returns the live
 * tables whose rows would come in an order that hidden values decide.
 */
export function checkPlan(
  program: readonly Instruction[],
  openable: Openable,
  values: readonly BoundValue[],
): Set<string> {
  const { tableFunctions, searched } = openable;
  if (program.some(writes) || opensVirtualTable(program, tableFunctions, searched)) throw outsideDisclosure();
  if (searched.size > 0) checkSearchHandles(program, searched, values);
  const exposed = new Set<string>();
  const cursors = new Map<number, Btree>();
  let automaticIndex: number | undefined;

  for (const [at, [, opcode, p1, p2, p3]] of program.entries()) {
    if (opensBtree(opcode) && !(p3 === TEMP && openable.copyRootPages.has(p2))) {
      const btree = p3 === ATTACHED ? openable.sourceBtrees.get(p2) : undefined;
      if (!btree && p3 === ATTACHED && openable.barrierRootPages.has(p2)) continue;
      if (!btree) throw outsideDisclosure();
      cursors.set(p1, btree);
      // A bare count(*) asks the smallest full index for its size, and reads no entry.
      const isOnlyCounted = program[at + 1]?.[1] === "Count" && program[at + 2]?.[1] === "Close";
      if (btree.isOrderHidden && !isOnlyCounted) exposed.add(btree.table);
    }

    // An automatic index sorts by every column it covers, and covers the raw value behind a mask.
    if (opcode === "OpenAutoindex") automaticIndex ??= p1;
    else if (opcode === "IdxInsert" && p1 === automaticIndex) automaticIndex = undefined;
    else if (opcode === "Column" && automaticIndex !== undefined) {
      const btree = cursors.get(p1);
      if (btree?.hiddenFields.has(p2)) exposed.add(btree.table);
    }
  }
  return exposed;
}

function outsideDisclosure(): Refusal {
  return new Refusal("QUERY_REJECTED", "The query reads something that the policy does not disclose.", {
    hint: "Use only the tables in the schema.",
  });
}
