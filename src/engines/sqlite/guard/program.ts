import type { BoundValue, Database } from "../file/driver.ts";
import { TABLE_FUNCTIONS } from "./allowed-functions.ts";

/** One row of EXPLAIN. What each operand means depends on the opcode: see https://sqlite.org/opcode.html. */
export type Instruction = readonly [
  address: number,
  opcode: string,
  p1: number,
  p2: number,
  p3: number,
  p4: unknown,
  p5: number,
];

/** The numbers by which a program names its databases. */
export const [MAIN, TEMP, ATTACHED] = [0, 1, 2];

/** The bytecode that SQLite would run for `sql` with these values. */
export function programOf(
  database: Pick<Database, "prepare">,
  sql: string,
  values: readonly BoundValue[] = [],
): Instruction[] {
  const statement = database.prepare(`EXPLAIN ${sql}`);
  statement.setReturnArrays(true);
  return statement.all(...values);
}

/** Apart from the remarks in them, which some plans have and which spell names as the SQL does. */
export function areSamePrograms(left: readonly Instruction[], right: readonly Instruction[]): boolean {
  const [one, other] = [left, right].map((program) => program.filter(([, opcode]) => opcode !== "Explain"));
  return JSON.stringify(one) === JSON.stringify(other);
}

/** One row of EXPLAIN QUERY PLAN. */
export interface PlanStep {
  readonly id: number;
  readonly parent: number;
  readonly detail: string;
}

export function isLoop({ detail }: PlanStep): boolean {
  return /^(SCAN|SEARCH|MULTI-INDEX OR)\b/.test(detail);
}

/** Its operands are the cursor, the root page and the database. */
export function opensBtree(opcode: string): boolean {
  return opcode === "OpenRead" || opcode === "ReopenIdx";
}

/** Other than those whose addresses are `known`. */
export function opensVirtualTable(
  program: readonly Instruction[],
  ...known: { has(address: unknown): boolean }[]
): boolean {
  return program.some(([, opcode, , , , p4]) => opcode === "VOpen" && !known.some((addresses) => addresses.has(p4)));
}

export function writes([, opcode, , p2]: Instruction): boolean {
  return opcode === "OpenWrite" || opcode === "Vacuum" || (opcode === "Transaction" && p2 !== 0);
}

/** It holds until the table's database is detached. */
export function virtualTableAddress(database: Database, relation: string): unknown {
  return programOf(database, `SELECT 1 FROM ${relation}`).find(([, opcode]) => opcode === "VOpen")?.[5];
}

/** A program names a virtual table only by its address, which stays the same while the connection lives. */
export function tableFunctionAddresses(database: Database): Set<unknown> {
  const sql = `SELECT 1 FROM ${TABLE_FUNCTIONS.map((name) => `main.${name}('1')`).join(", ")}`;
  return new Set(programOf(database, sql).flatMap(([, opcode, , , , p4]) => (opcode === "VOpen" ? [p4] : [])));
}
