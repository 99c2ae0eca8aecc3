import { type DisclosedColumn, type DisclosedTable, isPublic } from "../../disclosure/disclosure.ts";
import type { Rehearsed } from "./guard/rehearsal.ts";

// Follows masked and computed values through the rehearsal's bytecode. Best effort: it shapes notes and picks the
// faster route, and privacy never depends on it.

/** `join key`: SQLite wants an index on it. `matched`: compared for equality. `other`: anything but a plain select. */
export type UseKind = "join key" | "matched" | "other";

export interface ColumnUse {
  readonly table: DisclosedTable;
  readonly column: DisclosedColumn;
  readonly kinds: Set<UseKind>;
}

/** The columns that a register may hold, and the instruction that put them there. */
interface Held {
  readonly uses: readonly ColumnUse[];
  readonly loadedAt: number;
}

const OPENS_KEYED = new Set(["SorterOpen", "OpenEphemeral", "OpenAutoindex"]);
const ONLY_LOADS = new Set(["Column", "Copy", "SCopy", "RealAffinity"]);
const INSERTS = new Set(["SorterInsert", "IdxInsert", "Insert"]);
const TESTS_P1 = new Set(["Cast", "IsNull", "NotNull", "If", "IfNot"]);
const MATCHES_P3 = new Set(["SeekGE", "SeekRowid", "Found", "NotFound"]);
const WRITES_P2 = new Set("Integer Int64 Real String8 Null Blob Variable Rowid IdxRowid Sequence NewRowid".split(" "));
const WRITES_P3 = new Set("Function PureFunc VColumn Add Subtract Multiply Divide Remainder Concat".split(" "));

export function findColumnUses({ program, cursors, columns }: Rehearsed): ColumnUse[] {
  const found = new Map<DisclosedColumn, ColumnUse>();
  const registers = new Map<number, Held>();
  const records = new Map<number, (readonly ColumnUse[])[]>();
  const stores = new Map<number, { keys: string[]; kind: UseKind; fields: Set<ColumnUse>[] }>();
  /** A load that nothing passes on was consumed by an operator or a function. */
  const loads = new Map<number, readonly ColumnUse[]>();
  const passedOn = new Set<number>();
  /** The loads since the last instruction that did anything else. */
  const justLoaded: number[] = [];

  const mark = (uses: readonly ColumnUse[] | undefined, kind: UseKind): void => {
    for (const use of uses ?? []) use.kinds.add(kind);
  };
  const load = (register: number, uses: readonly ColumnUse[], loadedAt: number): void => {
    registers.set(register, { uses, loadedAt });
    if (uses.length === 0) return;
    loads.set(loadedAt, uses);
    justLoaded.push(loadedAt);
  };
  const take = (first: number, count: number): (readonly ColumnUse[])[] =>
    Array.from({ length: count }, (_, offset) => {
      const held = registers.get(first + offset);
      if (held) passedOn.add(held.loadedAt);
      return held?.uses ?? [];
    });
  const readField = (cursor: number, field: number): ColumnUse[] => {
    const btree = cursors.get(cursor);
    if (!btree) return [...(stores.get(cursor)?.fields[field] ?? [])];
    const column = btree.table.columns[field];
    if (btree.isIndex || !column || isPublic(column)) return [];
    const use = found.get(column) ?? { table: btree.table, column, kinds: new Set() };
    found.set(column, use);
    return [use];
  };

  for (const [address, opcode, p1, p2, p3, p4] of program) {
    // What a subquery loads just before it yields is its row, which the outer query may never look at.
    if (opcode === "Yield") for (const loadedAt of justLoaded) passedOn.add(loadedAt);
    if (!ONLY_LOADS.has(opcode) && !WRITES_P2.has(opcode)) justLoaded.length = 0;
    if (opcode === "Column") load(p3, readField(p1, p2), address);
    else if (opcode === "Copy" || opcode === "SCopy" || opcode === "Move") {
      const count = opcode === "Copy" ? p3 + 1 : opcode === "Move" ? p3 : 1;
      for (const [offset, uses] of take(p1, count).entries()) load(p2 + offset, uses, address + offset / count);
    } else if (opcode === "MakeRecord") records.set(p3, take(p1, p2));
    else if (OPENS_KEYED.has(opcode)) {
      // k(3,B,,) lists a collation for each field that is part of the key.
      const keys = /^k\(\d+,(.*)\)$/.exec(String(p4))?.[1]?.split(",") ?? [];
      stores.set(p1, { keys, kind: opcode === "OpenAutoindex" ? "join key" : "other", fields: [] });
    } else if (opcode === "OpenDup" || opcode === "SorterData") {
      const [original, alias] = opcode === "OpenDup" ? [p2, p1] : [p1, p3];
      const store = stores.get(original);
      if (store) stores.set(alias, store);
    } else if (INSERTS.has(opcode)) {
      const store = stores.get(p1);
      if (!store) continue;
      for (const [field, uses] of (records.get(p2) ?? []).entries()) {
        if (store.keys[field]) mark(uses, store.kind);
        store.fields[field] = new Set([...(store.fields[field] ?? []), ...uses]);
      }
    } else if (opcode === "ResultRow") {
      for (const [position, uses] of take(p1, p2).entries()) {
        // SQLite calls a subquery's second `email` column `email:1`.
        const name = columns[position]?.replace(/:\d+$/, "").toLowerCase();
        const renamed = uses.filter(({ column }) => column.name.toLowerCase() !== name);
        mark(renamed, "other");
      }
    } else if (opcode === "Eq" || opcode === "Ne") {
      for (const register of [p1, p3]) mark(registers.get(register)?.uses, "matched");
    } else if (MATCHES_P3.has(opcode)) mark(registers.get(p3)?.uses, "matched");
    else if (TESTS_P1.has(opcode)) mark(registers.get(p1)?.uses, "other");
    else if (WRITES_P2.has(opcode)) registers.delete(p2);
    else if (WRITES_P3.has(opcode)) registers.delete(p3);
  }
  for (const [address, uses] of loads) if (!passedOn.has(address)) mark(uses, "other");
  return [...found.values()].filter(({ kinds }) => kinds.size > 0);
}
