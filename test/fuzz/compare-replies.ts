// When two replies count as the same, and what to call it when they do not.

const failedRunning = (reply) => outcomeOf(reply) === "failedRunning";

/** The count of the tally that a reply belongs to. */
export function outcomeOf({ ok, error }) {
  if (ok) return "answered";
  if (error.code !== "QUERY_FAILED") return "refused";
  return /while running/.test(error.message) ? "failedRunning" : "failedCompiling";
}

/** Which of 'a' and 'A ' stands for a group depends on row order, so they count as one. */
function plainRows(rows) {
  const plain = (cell) => (typeof cell === "string" ? cell.toLowerCase().trimEnd() : cell);
  return rows.map((row) => JSON.stringify(row.map(plain)));
}

const exactRows = (rows) => rows.map((row) => JSON.stringify(row));

export const inAnyOrder = (rows, spell = plainRows) => JSON.stringify(spell(rows).sort());

/** Byte for byte. Undefined if they are the same. */
export function twinDifference(left, right) {
  if (JSON.stringify(left) === JSON.stringify(right)) return undefined;
  if (!left.ok || !right.ok) return "twins differ in failing";
  const hasSameRows = left.data.rows && inAnyOrder(left.data.rows) === inAnyOrder(right.data.rows);
  return hasSameRows ? "twins differ in order" : "twins differ";
}

/** For twins that may be planned differently: the plan decides the order, and which values an expression meets. */
export function looseTwinDifference(left, right, { dependsOnOrder, cannotFail }) {
  const kind = twinDifference(left, right);
  if (kind === "twins differ in order") return undefined;
  if (kind === "twins differ" && (dependsOnOrder || (left.data.truncated && right.data.truncated))) return undefined;
  if (kind === "twins differ in failing" && !cannotFail && [left, right].every((r) => r.ok || failedRunning(r))) {
    return undefined;
  }
  return kind;
}

/** For an engine that gives rows in no fixed order, and so any of them where it must cut. All else is byte for byte. */
export function unorderedTwinDifference(left, right, { isOrdered, showsStoredOrder }) {
  const sorted = (reply) => {
    if (!reply.data?.rows || isOrdered || showsStoredOrder) return reply;
    const rows = reply.data.truncated ? [] : exactRows(reply.data.rows).sort();
    return { ...reply, data: { ...reply.data, rows: rows.map((row) => JSON.parse(row)) } };
  };
  return twinDifference(sorted(left), sorted(right));
}

/** `expected` is what the world's oracle gave. Returns "same", "inconclusive", or the kind of difference. */
export function oracleVerdict(reply, expected, asked, world) {
  const isRefused = !reply.ok && !failedRunning(reply);
  if (isRefused) {
    if (expected.failed === "compile") return "same";
    return expected.failed || world.mayRefuse?.(asked, reply.error)
      ? "inconclusive"
      : "refused, but the oracle answers";
  }
  if (!reply.ok) {
    if (expected.failed) return "same";
    return asked.cannotFail && !world.mayFail?.(asked, reply.error) ? "failed, but the oracle answers" : "inconclusive";
  }
  if (expected.failed === "run") return "inconclusive";
  if (expected.failed) return world.mayAnswer?.(asked) ? "inconclusive" : "answered, but the oracle cannot compile";
  if (JSON.stringify(reply.data.columns) !== JSON.stringify(expected.columns)) return "the oracle's columns differ";
  const spell = world.hasExactText ? exactRows : plainRows;
  if (inAnyOrder(reply.data.rows, spell) !== inAnyOrder(expected.rows, spell)) return "the oracle's rows differ";
  const isInOrder = !asked.isOrdered || String(spell(reply.data.rows)) === String(spell(expected.rows));
  return isInOrder ? "same" : "the oracle's order differs";
}
