import type { Cell } from "../../guard/query.ts";
import type { Limits } from "../../policy/limits.ts";
import { describeFailure } from "./failures.ts";
import type { Planned, Run } from "./plan-query.ts";
import type { ColumnType } from "./schema/types.ts";
import { toCell } from "./values.ts";
import { type Row, type Step, StepFailed } from "./wire/client.ts";

const MOST_ROWS_PER_EXECUTE = 2 ** 31 - 1;
/** How long surplus rows of a parallel query are thrown away before stopping it is worth a new connection. */
const DRAIN_MS = 20;

/** Ends the transaction. */
export async function readRows(
  run: Run,
  planned: Planned,
  limits: Limits,
  add: (row: Cell[]) => boolean,
): Promise<void> {
  const { transaction, query, catalog } = run;
  // Longer than any cell that is kept whole, so that a clipped value is always cut again, and marked.
  const maxValueBytes = limits.max_cell_bytes * 2 + 64;
  const types = planned.fields.map(({ dataTypeID }) => catalog.typeOf(dataTypeID));
  let isFull = false;
  let stopDraining = (): void => {};
  const drained = new Promise<void>((resolve) => {
    stopDraining = () => setTimeout(resolve, DRAIN_MS).unref();
  });

  const cellOf = (text: string | null, at: number): Cell => {
    const type = types[at] as ColumnType;
    if (text === null) return null;
    const isClipped = Buffer.byteLength(text) >= maxValueBytes;
    return isClipped && (type.isArray || type.base !== "bytea") ? text : toCell(text, type);
  };
  const onRow = (row: Row): void => {
    if (isFull) return;
    isFull = !add(row.map(cellOf));
    if (isFull) stopDraining();
  };

  // PostgreSQL runs nothing in parallel when it is asked for some of the rows only.
  const rows = planned.isParallel ? 0 : Math.min(limits.max_rows + 1, MOST_ROWS_PER_EXECUTE);
  // The bodies of the owner's functions look their names up as they run.
  const steps: Step[] = [...catalog.path.enter, { kind: "execute", portal: planned.portal, rows, onRow }];
  await Promise.race([transaction.finish(steps, maxValueBytes), drained]).catch((error) => {
    if (!isFull) throw error instanceof StepFailed ? describeFailure(error, "running", query, query.sql) : error;
  });
}
