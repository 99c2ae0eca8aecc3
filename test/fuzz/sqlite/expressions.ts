// The caller's expressions, short of subqueries. `draft` is the query being drawn: see queries.ts.
import { LITERALS, NEVER_DISCLOSED } from "./values.ts";

const PARAMETERS = ["a", "A", "b", "1", "***", "***@y.org", "2024-01-01", "ab***", 0, 1, 2, 3, 10, 2.5, null, true];

/** A parameter may be used again, where it meets another type. */
export function constant({ random, parameters }) {
  if (random.chance(60)) return random.pick(["'a'", "1", random.pick(LITERALS), random.pick(["true", "false", "2"])]);
  const isReused = parameters.length > 0 && random.chance(50);
  const parameter = `?${isReused ? random.between(1, parameters.length) : parameters.push(random.pick(PARAMETERS))}`;
  return random.chance(85) ? parameter : `CAST(${parameter} AS ${random.pick(["TEXT", "INTEGER", "REAL", "BLOB"])})`;
}

/** The oracle's rows are compared without regard to case, trailing spaces or 1 against 1.0. In this form all count. */
export const spelledOut = (sql) => `hex(quote(${sql})) COLLATE BINARY`;

export function value(draft, columns) {
  const { random } = draft;
  const column = random.pick(columns);
  if (random.chance(82)) return column;
  return random.oneOf(
    () => `${random.pick(["lower", "length", "typeof", "quote"])}(${column})`,
    () => `coalesce(${column}, ${random.chance(50) ? random.pick(columns) : constant(draft)})`,
    () => `${column} COLLATE ${random.pick(["NOCASE", "BINARY"])}`,
    () => `CAST(${column} AS ${random.pick(["TEXT", "INTEGER"])})`,
    () => `(${column} ${random.pick([">= 18", "IS TRUE", "= false"])})`,
    () => `atan2(${column}, -1)`,
  );
}

export function comparison(draft, columns) {
  const { random } = draft;
  const left = value(draft, columns);
  return random.oneOf(
    () => `${left} = ${constant(draft)}`,
    () => `${left} ${random.pick([">", "<", ">=", "<>", "IS", "IS NOT"])} ${constant(draft)}`,
    () => `${left} ${random.pick([">", "<>", "<=", "IS NOT"])} ${constant(draft)}`,
    () =>
      `${left} ${random.pick(["IS NULL", "IS NOT NULL", "IS NOT NULL", "LIKE 'a%'", "GLOB '*a*'", "REGEXP '^a|1$'", "> 0"])}`,
    () => `${left} ${random.pick(["IN", "IN", "NOT IN"])} (${random.many(1, 3, () => constant(draft))})`,
    () => `${left} ${random.pick(["=", "<", "IS NOT"])} ${value(draft, columns)}`,
    () => `${left} ${random.pick(["", "NOT"])} BETWEEN ${constant(draft)} AND ${value(draft, columns)}`,
    () => `(${left}, ${random.pick(columns)}) ${random.pick([">", "<=", "IS NOT"])} (${constant(draft)}, 1)`,
    // An alias, a column or a string, depending on what is in scope.
    () => (random.chance(70) ? left : `${left} IS NOT "${draft.drawName()}"`),
  );
}

/** A condition that holds, except that it fails on one value or one kind of value. */
export function trap(draft, columns) {
  const { random } = draft;
  const column = random.pick(columns);
  if (random.chance(55)) return trapForHiddenRows(random, column);
  draft.cannotFail = false;
  return random.oneOf(
    () => failingIf(random, column, `${column} IS ${constant(draft)}`),
    () => failingIf(random, column, `(${comparison(draft, columns)}) IS TRUE`),
    () => `json_type(${column}) IS NOT 'object'`,
  );
}

/** Fails only on values that no disclosed row has. */
export function trapForHiddenRows(random, column) {
  if (random.chance(15)) return `abs(${column}) IS NOT -1`;
  return failingIf(random, column, `(${column} IN (${random.some(NEVER_DISCLOSED, 1, 3)})) IS 1`);
}

function failingIf(random, column, test) {
  return random.pick([
    `abs(-9223372036854775807 - (${test})) > 0`,
    `json(iif(${test}, '{', '1'))`,
    `'a' REGEXP iif(${test}, '(', 'a')`,
    `CASE WHEN ${test} THEN json_extract('{}', 'at ' || quote(${column})) ELSE 1 END`,
    `'a' LIKE 'a' ESCAPE iif(${test}, 'xx', 'x')`,
  ]);
}
