import type { Cell } from "../../guard/query.ts";
import type { Limits } from "../../policy/limits.ts";
import { describeFailure } from "./failures.ts";
import type { GuardedQuery } from "./guard/guarded-query.ts";
import type { ColumnType } from "./schema/types.ts";
import { toCell } from "./values.ts";
import { type Field, type Row, type Step, StepFailed } from "./wire/client.ts";
import type { Transaction } from "./wire/connections.ts";

const MOST_ROWS_PER_EXECUTE = 2 ** 31 - 1;
/** A parallel query's surplus rows are thrown away for this long. Then it is cancelled, which costs the connection. */
const DRAIN_MS = 20;

/** Ends the transaction. */
export async function readRows(
  transaction: Transaction,
  query: GuardedQuery,
  portal: { readonly name: string; readonly fields: readonly Field[]; readonly isParallel: boolean },
  limits: Limits,
  add: (row: Cell[]) => boolean,
): Promise<void> {
  const { catalog } = query.access;
  // Longer than any cell that is kept whole, so that a clipped value is always cut again, and marked.
  const maxValueBytes = limits.max_cell_bytes * 2 + 64;
  const types = portal.fields.map(({ dataTypeID }) => catalog.typeOf(dataTypeID));
  let isFull = false;
  let stopDraining = (): void => {};
  const drained = new Promise<void>((resolve) => {
    stopDraining = () => setTimeout(resolve, DRAIN_MS).unref();
  });

  const cellOf = (text: string | null, at: number): Cell => {
    const type = types[at] as ColumnType;
    if (text === null) return null;
    const isClipped = text.length * 3 >= maxValueBytes && Buffer.byteLength(text) >= maxValueBytes;
    return isClipped && (type.isArray || type.base !== "bytea") ? text : toCell(text, type);
  };
  const onRow = (row: Row): void => {
    if (isFull) return;
    isFull = !add(row.map(cellOf));
    if (isFull) stopDraining();
  };

  // PostgreSQL runs nothing in parallel when it is asked for some of the rows only.
  const rows = portal.isParallel ? 0 : Math.min(limits.max_rows + 1, MOST_ROWS_PER_EXECUTE);
  // The body of a user-defined function looks its names up as it runs, so it needs the role's search path.
  const steps: Step[] = [...catalog.path.enter, { kind: "execute", portal: portal.name, rows, onRow, isBulk: true }];
  await Promise.race([transaction.finish(steps, maxValueBytes), drained]).catch((error) => {
    if (!isFull) throw error instanceof StepFailed ? describeFailure(error, "execute", query) : error;
  });
}
