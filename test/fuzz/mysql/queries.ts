import { HIDDEN_IDS } from "./tables.ts";
import { COLUMNS } from "./values.ts";

// Random queries. A scope is a list of columns, each with its `sql`, its `kind` and, if it is stored, `traps`: values
// that only hidden rows have.

const KINDS = ["int", "text", "date"];
/** No capital: a masked text is compared with a constant under the connection's collation, and the oracle's under its own. */
const SHOWN = { int: [0, 1, 2, 3, 5, 10], text: ["a", "b", "1", "***", "a***"], date: COLUMNS.d.shown };
const HIDDEN = {
  int: [...HIDDEN_IDS, 77, 900, -5, 100, 1000],
  text: [...COLUMNS.c.hidden[0], "u101"],
  date: COLUMNS.d.hidden[0],
};
/** Each is true, unless it fails because its condition holds. */
const FAILURES = [
  (when) => `9223372036854775807 + ((${when}) IS TRUE) > 0`,
  (when) => `EXP(IF(${when}, 710, 0)) > 0`,
  (when) => `JSON_LENGTH(IF(${when}, '{', '[1]')) = 1`,
  (when) => `'a' REGEXP IF(${when}, '(', 'a')`,
  (when) => `(SELECT 1 FROM (SELECT 1 AS one UNION ALL SELECT 2) two WHERE two.one = 1 OR ${when}) = 1`,
];

/** `relations` have a `name` and `columns`. `names` are those that a caller could aim an alias at. */
export function drawQuery(random, relations, names) {
  const asked = { parameters: [], cannotFail: true, dependsOnOrder: false, isOrdered: false };
  const [traits, taken, values] = [new Set(), new Set(), []];
  const note = (trait, sql) => {
    traits.add(trait);
    return sql;
  };
  const byPlan = (trait, sql) => {
    asked.dependsOnOrder = true;
    return note(trait, sql);
  };
  const fresh = (prefix, percent = 25) => {
    const wanted = random.chance(percent) && random.pick(names);
    const name = wanted && !taken.has(wanted) ? wanted : `${prefix}${taken.size}`;
    taken.add(name);
    return name;
  };
  const ofKind = (scope, kind) => scope.filter((column) => column.kind === kind);
  const comparable = (scope) => scope.filter(({ kind }) => KINDS.includes(kind));

  function spell(kind, value) {
    if (random.chance(15)) return `\0${values.push(kind === "int" ? Number(value) : value) - 1}\0`;
    return kind === "int" ? String(value) : `'${value}'`;
  }
  const constant = (kind) => spell(kind, random.pick((random.chance(40) ? HIDDEN : SHOWN)[kind]));

  function value(scope, kind, depth) {
    const own = ofKind(scope, kind);
    const column = own.length > 0 ? random.pick(own).sql : kind === "date" ? "DATE '2020-01-02'" : constant(kind);
    if (depth <= 0 || random.chance(65)) return column;
    const inner = (wanted = kind) => value(scope, wanted, depth - 1);
    const json = ofKind(scope, "json")[0]?.sql;
    const ofItsKind = {
      int: [
        () => `${column} + 1`,
        () => `(${inner()}) % 3`,
        () => `CHAR_LENGTH(${inner("text")})`,
        () => `MONTH(${inner("date")})`,
        () => (json ? `CAST(JSON_EXTRACT(${json}, '$.k') AS SIGNED)` : column),
        () =>
          note(
            "scalar subquery",
            subquery(scope, depth, (columns) => `${random.pick(["COUNT", "MAX"])}(${value(columns, "int", 0)})`),
          ),
      ],
      text: [() => `CONCAT(${inner()}, 'x')`, () => `LOWER(${inner()})`, () => `LEFT(${inner()}, 1)`],
      date: [() => `LAST_DAY(${column})`],
    };
    return random.oneOf(
      ...ofItsKind[kind],
      () => `COALESCE(${column}, ${inner()})`,
      () => `CASE WHEN ${condition(scope, depth - 1)} THEN ${inner()} END`,
    );
  }

  /** What an index could serve, and what the planner could try on hidden rows. */
  function lookup(scope) {
    const keys = scope.filter(({ name, kind }) => /^(id|n|c)$/.test(name) && KINDS.includes(kind));
    const { sql, kind } = random.pick(keys.length > 0 && random.chance(75) ? keys : comparable(scope)) ?? {
      sql: "1",
      kind: "int",
    };
    return random.oneOf(
      () => note("look-up", `${sql} = ${constant(kind)}`),
      () => note("look-up", `${sql} IN (${random.many(2, 4, () => constant(kind)).join(", ")})`),
      () =>
        note(
          "look-up",
          `${sql} IN (${spell(kind, random.pick(SHOWN[kind]))}, ${random.many(1, 3, () => constant(kind)).join(", ")})`,
        ),
      () => note("range", `${sql} ${random.pick(["<", ">", "<=", ">="])} ${constant(kind)}`),
      () => note("range", `${sql} BETWEEN ${spell(kind, SHOWN[kind][0])} AND ${constant(kind)}`),
    );
  }

  /** One that fails on a visible value shows whether the plan got that far. */
  function failure(scope) {
    const { sql, kind, traps } = random.pick(comparable(scope)) ?? { sql: "1", kind: "int" };
    const isHidden = traps?.length > 0 && random.chance(80);
    if (!isHidden && random.chance(60)) return `${sql} IS NOT NULL`;
    asked.cannotFail &&= isHidden;
    const when = `${sql} = ${spell(kind, random.pick(isHidden ? traps : SHOWN[kind]))}`;
    return note(isHidden ? "fails on a hidden value" : "fails on a visible value", random.pick(FAILURES)(when));
  }

  function condition(scope, depth) {
    const kind = random.pick(["int", "int", "text", "date"]);
    const operand = () => value(scope, kind, depth);
    const simple = [
      () => lookup(scope),
      () => failure(scope),
      () => failure(scope),
      () =>
        `${operand()} ${random.pick(["<>", "<=", ">=", "=", "<=>"])} ${random.chance(50) ? operand() : constant(kind)}`,
      () => `${random.pick(scope).sql} IS ${random.pick(["", "NOT ", "NOT "])}NULL`,
      () => `${value(scope, "text", 0)} ${random.pick(["", "NOT "])}LIKE '${random.pick("az(*")}%'`,
    ];
    if (depth <= 0 || random.chance(60)) return random.oneOf(...simple);
    const inner = () => condition(scope, depth - 1);
    const list = () => subquery(scope, depth, (columns) => value(columns, kind, 0));
    return random.oneOf(
      () => `(${inner()} OR ${inner()})`,
      () => `NOT (${inner()})`,
      () => note("IN subquery", `${value(scope, kind, 0)} ${random.pick(["IN", "IN", "NOT IN", "= ANY"])} ${list()}`),
      () => note("EXISTS", `${random.pick(["", "NOT "])}EXISTS ${list()}`),
    );
  }

  function equality(left, right) {
    const column = random.pick(comparable(right));
    const others = ofKind(left, column?.kind);
    const namesake = others.find(({ name }) => name === column.name);
    return others.length > 0
      ? `${(random.chance(60) && namesake?.sql) || random.pick(others).sql} = ${column.sql}`
      : "1 = 1";
  }

  function subquery(outer, depth, output) {
    const { sql, scope } = source(depth - 1);
    const conditions = [...(random.chance(55) ? [equality(outer, scope)] : []), ...restrictions(scope, depth - 1)];
    return `(SELECT ${output(scope)} FROM ${sql}${clause("WHERE", conditions)})`;
  }

  const restrictions = (scope, depth) => [
    ...(random.chance(35) ? [lookup(scope)] : []),
    ...(random.chance(40) ? [condition(scope, depth)] : []),
  ];
  const clause = (word, conditions) => (conditions.length > 0 ? ` ${word} ${conditions.join(" AND ")}` : "");

  let visible = relations;
  function source(depth) {
    const inner = depth > 0 && random.chance(18) ? note("derived table", query(depth - 1)) : undefined;
    const { name, columns, isCte } = inner ?? random.pick(visible);
    const isBare = !inner && !taken.has(name) && random.chance(25);
    const alias = isBare ? name : fresh("a");
    taken.add(alias);
    const table = inner
      ? `(${inner.sql})`
      : random.pick([name, name, name, `\`${name}\``, isCte ? name : `app.${name}`]);
    return {
      sql: isBare ? table : `${table} ${random.pick(["", "AS "])}${alias}`,
      scope: columns.map((column) => ({ ...column, sql: `${alias}.${column.name.replace(/^lines$/, "`$&`")}` })),
    };
  }

  function from(depth) {
    let { sql, scope } = source(depth);
    const where = restrictions(scope, depth);
    for (let more = random.pick(depth > 1 ? [0, 0, 1, 1, 1, 2] : [0, 0, 1]); more > 0; more--) {
      const next = source(depth - 1);
      const join = random.pick([
        "JOIN",
        "JOIN",
        "JOIN",
        "LEFT JOIN",
        "RIGHT JOIN",
        "STRAIGHT_JOIN",
        "CROSS JOIN",
        ",",
        "USING",
        "NATURAL",
      ]);
      const shared = next.scope.filter(({ name }) => scope.some((column) => column.name === name));
      const usable = comparable(shared).filter(
        ({ name, kind }) => String(scope.filter((each) => each.name === name).map((each) => each.kind)) === kind,
      );
      const own = restrictions(next.scope, 0);
      if (join === "USING" && usable.length > 0)
        sql += ` ${random.pick(["", "LEFT "])}JOIN ${next.sql} USING (\`${random.pick(usable).name}\`)`;
      else if (join === "NATURAL" && usable.length === shared.length) sql += ` NATURAL JOIN ${next.sql}`;
      else if (join === "CROSS JOIN" || (join === "," && more === 1)) sql += ` ${join} ${next.sql}`;
      else {
        const on = [equality(scope, next.scope), ...own.splice(0, random.below(2))];
        sql += ` ${join.endsWith("JOIN") ? join : "JOIN"} ${next.sql}${clause("ON", on)}`;
      }
      traits.add("join");
      where.push(...own);
      scope = [...scope, ...next.scope];
    }
    return { sql: `FROM ${sql}${clause("WHERE", where)}`, scope };
  }

  function aggregate(scope, kind) {
    const of = value(scope, kind, 0);
    if (kind === "text" && random.chance(50))
      return byPlan("GROUP_CONCAT", `GROUP_CONCAT(${random.chance(60) ? of : `${of}, ${value(scope, "int", 0)}`})`);
    const counts =
      kind === "int"
        ? ["COUNT(*)", `COUNT(DISTINCT ${random.pick(comparable(scope))?.sql ?? "NULL"})`, `SUM(${of})`]
        : [];
    return random.pick([`MIN(${of})`, `MAX(${of})`, ...counts]);
  }

  function windowed(scope, kind) {
    const of = value(scope, kind, 0);
    const by = (words) => `${words} ${random.pick(comparable(scope))?.sql ?? "NULL"}`;
    const over = `OVER (${random.chance(50) ? by("PARTITION BY") : ""} ${by("ORDER BY")})`;
    if (random.chance(50))
      return note("window", `${kind === "int" ? random.pick(["RANK()", `SUM(${of})`]) : `MAX(${of})`} ${over}`);
    return byPlan(
      "window with ties",
      `${kind === "int" ? `ROW_NUMBER() ${random.pick([over, "OVER ()"])}` : `LAG(${of}) ${over}`}`,
    );
  }

  /** Gives its `sql` and `columns`. They have the `kinds`, if those are given. */
  function select(depth, kinds) {
    const { sql, scope } = from(depth);
    const form = random.pick(["plain", "plain", "plain", "plain", "DISTINCT", "grouped", "grouped", "window"]);
    const groups = [];
    const outputs = (kinds ?? random.many(1, 4, () => random.pick(scope).kind)).map((wanted) => {
      const kind = form === "plain" || KINDS.includes(wanted) ? wanted : "int";
      const column = random.pick(ofKind(scope, kind));
      if (form === "grouped" && (!column || random.chance(55))) return { kind, sql: aggregate(scope, kind) };
      if (form === "grouped") groups.push(column.sql);
      else if (form === "window" && random.chance(50)) return { kind, sql: windowed(scope, kind) };
      else if (!column || (KINDS.includes(kind) && random.chance(25))) return { kind, sql: value(scope, kind, depth) };
      return column;
    });
    const columns = [];
    const list = outputs.map(({ sql, kind, name: own, traps }) => {
      const keepsName = own && !columns.some(({ name }) => name === own) && !taken.has(own) && random.chance(60);
      const drawn = keepsName ? own : fresh("x");
      const name = columns.some((column) => column.name === drawn) ? fresh("x", 0) : drawn;
      columns.push({ name, kind, traps });
      return keepsName ? sql : `${sql} AS ${name}`;
    });
    const grouping = groups.length > 0 ? ` GROUP BY ${[...new Set(groups)].join(", ")}` : "";
    const having = grouping && random.chance(25) ? ` HAVING COUNT(*) ${random.pick(["> 1", "< 3"])}` : "";
    return note(form, {
      sql: `SELECT ${form === "DISTINCT" ? "DISTINCT " : ""}${list.join(", ")} ${sql}${grouping}${having}`,
      columns,
    });
  }

  // MySQL itself fails on a CTE that is read twice and holds INTERSECT or EXCEPT, so those come after the CTEs.
  const operators = ["UNION", "UNION ALL", "UNION ALL"];
  function query(depth, isOutermost) {
    const kinds = random.chance(12) ? random.many(1, 2, () => random.pick(KINDS)) : undefined;
    let { sql, columns } = select(depth - (kinds ? 1 : 0), kinds);
    if (kinds) {
      sql += note("set operation", ` ${random.pick(operators)} ${select(depth - 1, kinds).sql}`);
      columns = columns.map(({ name, kind }) => ({ name, kind }));
    }
    const sortable = columns.flatMap(({ kind }, at) => (KINDS.includes(kind) ? at + 1 : []));
    const order = random.chance(25) ? random.some(sortable, random.pick([1, 4]), 4) : [];
    if (order.length > 0) sql += ` ORDER BY ${order.map((at) => at + random.pick(["", " DESC"])).join(", ")}`;
    const isWhole = order.length === columns.length;
    if (isOutermost) asked.isOrdered = isWhole;
    const limit = ` LIMIT ${random.between(1, 4)}${random.pick(["", "", " OFFSET 1"])}`;
    if (random.chance(order.length > 0 ? 25 : 8)) sql += isWhole ? limit : byPlan("LIMIT with ties", limit);
    return { sql, columns };
  }

  /** Its order shows which table the planner thought smaller, and where a join buffer filled up. */
  function crossed() {
    const sources = random.many(2, 2, () => source(0));
    // Several visible rows must pass, and in one twin more hidden ones than in the other.
    const conditions = random.some(sources, 1, 2).flatMap(({ scope }) =>
      random
        .some(
          comparable(scope).filter(({ name, traps }) => /^(id|n|c)$/.test(name) && traps),
          1,
          1,
        )
        .map(({ sql, kind, traps }) =>
          kind === "int" && random.chance(50)
            ? `${sql} ${random.pick(["> 0", "< 100", "< 1000"])}`
            : `${sql} IN (${[...SHOWN[kind].slice(0, 4), random.pick(traps)].map((each) => spell(kind, each))})`,
        ),
    );
    const outputs = sources.map(
      ({ scope }, at) => `${scope[0].sql} AS y${at}, ${(scope[1] ?? scope[0]).sql} AS z${at}`,
    );
    return note("crossed", `SELECT ${outputs} FROM ${sources.map(({ sql }) => sql)}${clause("WHERE", conditions)}`);
  }

  const isRecursive = random.chance(5);
  const ctes = random.many(isRecursive ? 1 : 0, isRecursive || random.chance(25) ? 2 : 0, (at) => {
    // Under RECURSIVE, a table's name would mean the CTE within its own body.
    const name = fresh("w", isRecursive ? 0 : 60);
    let { sql, columns } = isRecursive && at === 0 ? select(0, ["int"]) : query(1);
    if (isRecursive && at === 0) {
      const step = source(0);
      columns = [{ name: "n", kind: "int" }];
      const on = `${value(step.scope, "int", 0)} = ${name}.n`;
      sql = `SELECT CAST(${sql.includes("\0") ? "1" : `(SELECT COUNT(*) FROM (${sql}) seed)`} AS SIGNED) % 3 AS n
        UNION SELECT ${name}.n + 1 FROM ${name} JOIN ${step.sql} ON ${on} WHERE ${name}.n < 6`;
    }
    const cte = { name, columns, isCte: true };
    visible = [...visible.filter((each) => each.name !== name), cte, cte];
    return note(isRecursive ? "recursive CTE" : "CTE", `${name} AS (${sql})`);
  });
  operators.push("INTERSECT", "EXCEPT");
  const body = random.chance(6) ? `SELECT * ${from(0).sql}` : random.chance(15) ? crossed() : query(2, true).sql;
  const marked = ctes.length > 0 ? `WITH ${isRecursive ? "RECURSIVE " : ""}${ctes.join(", ")} ${body}` : body;
  const sql = marked.replace(/\0(\d+)\0/g, (_, at) => {
    asked.parameters.push(values[at]);
    return "?";
  });
  return { ...asked, sql, traits: [...traits] };
}
