import { KINDS } from "./values.ts";

// Random values and conditions over a scope. A column there has its `sql` and `kind`. If it is stored, it may say that
// it `isPartition`, and have `telling` values, which only hidden rows of one twin hold.

export const isComparable = ({ kind }) => !!KINDS[kind]?.near;

const tells = ({ telling }) => telling?.length > 0;
export const isTellingPartition = (column) => column.isPartition && tells(column);

/** Each is true, unless it fails because its condition holds. */
const FAILURES = [
  (when) => `1 / IF(${when}, 0, 1) = 1`,
  (when) => `CAST(IF(${when}, 'x', '1') AS integer) = 1`,
  (when) => `IF(${when}, 9223372036854775807, 0) + 1 > 0`,
  (when) => `ARRAY[1][IF(${when}, 2, 1)] = 1`,
  (when) => `regexp_like('a', IF(${when}, '(', 'a'))`,
];
const FAILURES_ANYWHERE = ["1 / 0 = 1", "CAST('x' AS integer) = 1", "ARRAY[1][2] = 1"];
const OPERATORS = ["=", "=", "<>", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"];

/** The scalars inside an array, map or row. Trino reads a row's field as if it were a column. */
const withParts = (scope) =>
  scope.flatMap((column) => {
    const { sql, kind } = column;
    if (kind === "array") return { sql: `element_at(${sql}, 1)`, kind: "int" };
    if (kind === "map") return { sql: `element_at(${sql}, 'k')`, kind: "int" };
    if (kind !== "row") return isComparable(column) ? column : [];
    return [
      { sql: `${sql}.n`, kind: "int" },
      { sql: `${sql}.c`, kind: "text" },
    ];
  });

/**
 * The query gives `note(trait, sql)`, `parameter(value)` for a placeholder, `subquery(scope, depth, output)`, and
 * `mayFail()` to say that disclosed data can make it fail.
 */
export function drawConditions(random, { note, parameter, subquery, mayFail }) {
  const ofKind = (scope, kind) => withParts(scope).filter((column) => column.kind === kind);
  const preferring = (scope, test, percent) => {
    const columns = withParts(scope);
    const preferred = columns.filter(test);
    return (
      random.pick(preferred.length > 0 && random.chance(percent) ? preferred : columns) ?? { sql: "1", kind: "int" }
    );
  };

  function spell(kind, text) {
    if ((kind === "int" || kind === "text") && random.chance(12))
      return parameter(kind === "int" ? Number(text) : text);
    return KINDS[kind].spell(text);
  }
  const shownConstant = (kind) => KINDS[kind].spell(random.pick(KINDS[kind].shown));
  function constant(kind) {
    const { shown, hidden, near } = KINDS[kind];
    if (random.chance(20)) return note("converted constant", random.chance(12) ? "NULL" : random.pick(near));
    return spell(kind, random.pick(hidden.length > 0 && random.chance(20) ? hidden : shown));
  }

  /** Never one of the kind's hidden values. */
  function value(scope, kind, depth) {
    const column = random.pick(ofKind(scope, kind))?.sql ?? shownConstant(kind);
    if (depth <= 0 || random.chance(65)) return column;
    const inner = (wanted = kind) => value(scope, wanted, depth - 1);
    const scalar = (columns) => `${random.pick(["count", "max"])}(${value(columns, "int", 0)})`;
    const ofItsKind = {
      int: [
        () => `(${column} + 1)`,
        () => `(${inner()} % 3)`,
        () => `length(${inner("text")})`,
        () => `month(${inner("date")})`,
        () => note("scalar subquery", subquery(scope, depth, scalar)),
        () => note("lambda", `transform(ARRAY[${column}], each -> each + 1)[1]`),
      ],
      text: [() => `(${inner()} || 'x')`, () => `upper(${inner()})`],
      date: [() => `date_trunc('month', ${column})`],
      boolean: [() => `(${condition(scope, 0)})`],
    };
    return random.oneOf(
      ...(ofItsKind[kind] ?? []),
      () => `coalesce(${column}, ${inner()})`,
      () => `CASE WHEN ${condition(scope, depth - 1)} THEN ${inner()} END`,
    );
  }

  /** What is copied inside the barrier, and what Trino's planner turns into that. */
  function comparison(scope, depth = 2) {
    const { sql, kind } = preferring(scope, ({ isPartition }) => isPartition, 25);
    const not = () => random.pick(["", "NOT "]);
    const operator = () => random.pick(OPERATORS);
    if (depth > 0 && random.chance(30)) {
      const inner = () => comparison(scope, depth - 1);
      return random.oneOf(
        () => `(${inner()} OR ${inner()})`,
        () => `(${inner()} OR ${inner()} AND ${inner()})`,
        () => `NOT (${inner()})`,
        () => `(${inner()}) IS ${not()}NULL`,
      );
    }
    const ofItsKind = {
      int: [() => `CAST(${sql} AS double) ${operator()} 1.5e0`],
      text: [
        () => `${sql} ${not()}LIKE '${random.pick(["a", "a%", "_", "é%", "%s", "*%"])}'`,
        () => `substr(${sql}, ${random.pick(["1, 1", "2", "-1"])}) ${operator()} ${constant(kind)}`,
        () => `TRY_CAST(${sql} AS integer) ${operator()} 1`,
      ],
      // Some hidden days are no dates.
      day: [
        () => `CAST(${sql} AS date) ${operator()} ${constant("date")}`,
        () => `${random.pick(["month", "day"])}(date(${sql})) ${not()}IN (2, 3)`,
        () => `CAST(substr(${sql}, 1, 4) AS integer) ${operator()} 2020`,
      ],
      date: [() => `year(${sql}) ${operator()} 2020`, () => `date_trunc('month', ${sql}) = ${shownConstant(kind)}`],
      timestamp: [() => `CAST(${sql} AS date) ${operator()} ${shownConstant("date")}`],
      boolean: [() => `${not()}${sql}`],
    };
    return random.oneOf(
      () => `${sql} ${operator()} ${constant(kind)}`,
      () => `${sql} ${operator()} ${constant(kind)}`,
      () => `${constant(kind)} ${operator()} ${sql}`,
      () => `${sql} ${not()}IN (${random.many(2, 4, () => constant(kind)).join(", ")})`,
      () => `${sql} ${not()}BETWEEN ${constant(kind)} AND ${constant(kind)}`,
      () => `${sql} IS ${random.pick(["", "NOT ", "NOT "])}NULL`,
      ...(ofItsKind[kind] ?? []),
    );
  }

  /** A test for a value that only hidden rows have, if possible those of one twin. */
  function isHiddenValue(scope, prefers) {
    const candidates = withParts(scope).filter(({ kind }) => kind !== "boolean");
    const { sql, kind, telling = [] } = preferring(candidates, prefers, 70);
    return `${sql} = ${spell(kind, random.pick(telling.length > 0 ? telling : KINDS[kind].hidden))}`;
  }

  function lookup(scope) {
    const prefers = scope.some(isTellingPartition) ? isTellingPartition : tells;
    return note("look-up of a hidden value", isHiddenValue(scope, prefers));
  }

  /** One that fails on a visible value shows whether the plan got that far. */
  function failure(scope, { isVisible = random.chance(8) } = {}) {
    if (!isVisible) return note("fails on a hidden value", random.pick(FAILURES)(isHiddenValue(scope, tells)));
    mayFail();
    const { sql, kind } = preferring(scope, ({ name }) => name === "id", 50);
    return note("fails on a visible value", random.pick(FAILURES)(`${sql} = ${shownConstant(kind)}`));
  }

  function failureAnywhere() {
    mayFail();
    return note("fails on any row", random.pick(FAILURES_ANYWHERE));
  }

  function condition(scope, depth) {
    const kind = random.pick(["int", "int", "text", "date"]);
    if (depth <= 0 || random.chance(50)) {
      return random.oneOf(
        () => comparison(scope),
        () => failure(scope),
        () => failure(scope),
        () => `${value(scope, kind, depth)} ${random.pick(OPERATORS)} ${value(scope, kind, depth)}`,
      );
    }
    const inner = () => condition(scope, depth - 1);
    const list = () => subquery(scope, depth, (columns) => value(columns, kind, 0));
    const inList = (operators) => `${value(scope, kind, 0)} ${random.pick(operators)} ${list()}`;
    return random.oneOf(
      () => `(${inner()} OR ${inner()})`,
      () => `NOT (${inner()})`,
      () => note("IN subquery", inList(["IN", "IN", "NOT IN", "= ANY", ">= ALL"])),
      () => note("EXISTS", `${random.pick(["", "NOT "])}EXISTS ${list()}`),
    );
  }

  function equality(left, right) {
    const column = preferring(right, ({ name }) => /^(id|n|c|d)$/.test(name), 70);
    const others = ofKind(left, column.kind);
    const namesake = others.find(({ name }) => name === column.name);
    if (others.length === 0) return "1 = 1";
    return `${(random.chance(60) && namesake?.sql) || random.pick(others).sql} = ${column.sql}`;
  }

  return { value, condition, comparison, lookup, failure, failureAnywhere, equality };
}
