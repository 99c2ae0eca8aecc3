import { drawConditions, isComparable, isTellingPartition } from "./conditions.ts";

// Random queries whose rows, taken in any order, do not depend on the plan. A scope is a list of columns, each with
// its `sql` and `kind`, as trino/conditions.ts takes them.

const JOINS = ["JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "CROSS JOIN"];
const SET_OPERATORS = ["UNION", "UNION ALL", "UNION ALL", "INTERSECT", "EXCEPT", "EXCEPT ALL"];

/** `relations` have a `name` and `columns`. `names` are those that a caller could aim an alias at. */
export function drawQuery(random, relations, names) {
  const asked = { parameters: [], cannotFail: true, isOrdered: false };
  const [traits, taken, values] = [new Set(), new Set(), []];
  const note = (trait, sql) => {
    traits.add(trait);
    return sql;
  };
  const { value, condition, comparison, lookup, failure, failureAnywhere, equality } = drawConditions(random, {
    note,
    subquery,
    parameter: (bound) => `\0${values.push(bound) - 1}\0`,
    mayFail: () => Object.assign(asked, { cannotFail: false }),
  });
  const fresh = (prefix, percent = 20) => {
    const wanted = random.chance(percent) && random.pick(names);
    const name = wanted && !taken.has(wanted) ? wanted : `${prefix}${taken.size}`;
    taken.add(name);
    return name;
  };
  const clause = (word, conditions) => (conditions.length > 0 ? ` ${word} ${conditions.join(" AND ")}` : "");
  const restrictions = (scope, depth) => [
    ...(random.chance(40) ? [comparison(scope)] : []),
    ...(random.chance(35) ? [condition(scope, depth)] : []),
  ];
  const scopeOf = (alias, columns) => columns.map((column) => ({ ...column, sql: `${alias}.${column.name}` }));
  const sortable = (scope) => scope.filter(isComparable);
  const anyOf = (scope) => random.pick(sortable(scope)) ?? { sql: "CAST(1 AS bigint)", kind: "int" };

  function subquery(outer, depth, output) {
    const { sql, scope } = source(0);
    const conditions = [...(random.chance(50) ? [equality(outer, scope)] : []), ...restrictions(scope, depth - 1)];
    return `(SELECT ${output(scope)} FROM ${sql}${clause("WHERE", conditions)})`;
  }

  let visible = relations;
  let last;
  function source(depth, among = visible) {
    const inner = depth > 0 && random.chance(22) ? note("derived table", query(depth - 1)) : undefined;
    // All readings of one table share what is copied inside its barrier.
    if (!inner) last = among.includes(last) && random.chance(30) ? note("read twice", last) : random.pick(among);
    const { name, columns } = inner ?? last;
    const isBare = !inner && !taken.has(name) && random.chance(25);
    const alias = isBare ? name : fresh("a");
    taken.add(alias);
    const table = inner ? `(${inner.sql})` : random.pick([name, name, name, `"${name}"`, name.toUpperCase()]);
    return { sql: isBare ? table : `${table} ${random.pick(["", "AS "])}${alias}`, scope: scopeOf(alias, columns) };
  }

  function from(depth) {
    let { sql, scope } = source(depth);
    const where = restrictions(scope, depth);
    for (let more = random.pick(depth > 1 ? [0, 0, 0, 1, 1, 1, 2] : [0, 0, 0, 0, 1]); more > 0; more--) {
      const next = source(depth - 1);
      const join = random.pick(JOINS);
      const own = restrictions(next.scope, 0);
      const on = [equality(scope, next.scope), ...own.splice(0, random.below(2))];
      if (random.chance(20)) on.push(comparison(scope));
      sql += note(join, ` ${join} ${next.sql}${join === "CROSS JOIN" ? "" : clause("ON", on)}`);
      where.push(...own);
      scope = [...scope, ...next.scope];
      if (random.chance(12)) where.push(`(${comparison(scope)} OR ${comparison(next.scope)})`);
    }
    const list = scope.find(({ kind }) => kind === "array");
    if (list && random.chance(20)) {
      const alias = fresh("a");
      sql += note("UNNEST", ` CROSS JOIN UNNEST(${list.sql}) ${alias} (item)`);
      scope = [...scope, ...scopeOf(alias, [{ name: "item", kind: "int" }])];
    }
    return { sql: `FROM ${sql}${clause("WHERE", where)}`, scope };
  }

  function aggregate(scope, kind) {
    const of = value(scope, kind, 0);
    const forms = {
      int: ["count(*)", `count(DISTINCT ${anyOf(scope).sql})`, `sum(${of})`],
      text: [`array_join(array_sort(array_agg(${of})), ',')`],
    };
    if (kind === "int" && random.chance(15)) return `count(*) FILTER (WHERE ${condition(scope, 0)})`;
    return random.pick([`min(${of})`, `max(${of})`, ...(forms[kind] ?? [])]);
  }

  /** Rows that tie get the same value. */
  function windowed(scope, kind) {
    const over = `OVER (${random.chance(50) ? `PARTITION BY ${anyOf(scope).sql} ` : ""}ORDER BY ${anyOf(scope).sql})`;
    const of = value(scope, kind, 0);
    return `${kind === "int" ? random.pick(["rank()", "count(*)", `sum(${of})`]) : `max(${of})`} ${over}`;
  }

  /** Gives its `sql` and `columns`. They have the `kinds`, if those are given. */
  function select(depth, kinds) {
    const { sql, scope } = from(depth);
    const form = random.pick(["plain", "plain", "plain", "plain", "DISTINCT", "grouped", "grouped", "window"]);
    const groups = [];
    const outputs = (kinds ?? random.many(1, 4, () => random.pick(scope).kind)).map((wanted) => {
      const kind = form === "plain" || isComparable({ kind: wanted }) ? wanted : "int";
      const column = random.pick(scope.filter((each) => each.kind === kind));
      if (form === "grouped" && (!column || random.chance(55))) return { kind, sql: aggregate(scope, kind) };
      if (form === "grouped") groups.push(column.sql);
      else if (form === "window" && random.chance(50)) return { kind, sql: windowed(scope, kind) };
      else if (!column || (isComparable(column) && random.chance(25))) return { kind, sql: value(scope, kind, depth) };
      return column;
    });
    const columns = [];
    const list = outputs.map((output) => {
      const isFree = (name) => name && !columns.some((column) => column.name === name);
      const drawn = isFree(output.name) && !taken.has(output.name) && random.chance(60) ? output.name : fresh("x");
      const name = isFree(drawn) ? drawn : fresh("x", 0);
      columns.push({ ...output, name });
      return name === output.name ? output.sql : `${output.sql} AS ${name}`;
    });
    const keys = [...new Set(groups)].join(", ");
    const grouping = keys && ` GROUP BY ${random.chance(15) ? note("ROLLUP", `ROLLUP (${keys})`) : keys}`;
    const having = grouping && random.chance(25) ? ` HAVING count(*) ${random.pick(["> 1", "< 3"])}` : "";
    return note(form, {
      sql: `SELECT ${form === "DISTINCT" ? "DISTINCT " : ""}${list.join(", ")} ${sql}${grouping}${having}`,
      columns,
    });
  }

  function query(depth, isOutermost) {
    const kinds = random.chance(14) ? random.many(1, 2, () => random.pick(["int", "text", "date"])) : undefined;
    let { sql, columns } = select(depth - (kinds ? 1 : 0), kinds);
    if (kinds) sql += note("set operation", ` ${random.pick(SET_OPERATORS)} ${select(depth - 1, kinds).sql}`);
    if (!columns.every(isComparable) || random.chance(70)) return { sql, columns };
    const places = columns.map((_, at) => at + 1);
    const directions = ["", " DESC", " NULLS FIRST"];
    sql += ` ORDER BY ${random.some(places, 4, 4).map((at) => at + random.pick(directions))}`;
    if (isOutermost) asked.isOrdered = true;
    const count = random.between(1, 4);
    const limits = [` LIMIT ${count}`, ` OFFSET 1 LIMIT ${count}`, ` FETCH FIRST ${count} ROWS WITH TIES`, " OFFSET 1"];
    if (random.chance(isOutermost ? 40 : 90)) sql += note("LIMIT", random.pick(limits));
    return { sql, columns };
  }

  /** Each of these tells twins apart where the barrier is missing or weak. A random query seldom has their shapes. */
  function aimed() {
    const uneven = relations.filter(({ columns }) => columns.some(isTellingPartition));
    const { sql, scope } = source(0, uneven.length > 0 && random.chance(65) ? uneven : relations);
    const output = random.pick(["count(*) AS x", `${anyOf(scope).sql} AS x`]);
    const joined = () => {
      const other = source(0);
      const fails = random.chance(50) ? failureAnywhere() : failure(other.scope, { isVisible: true });
      const sides = [
        `(SELECT * FROM ${sql} WHERE ${lookup(scope)}) ${scope[0].sql.split(".")[0]}`,
        `(SELECT * FROM ${other.sql} WHERE ${fails}) ${other.scope[0].sql.split(".")[0]}`,
      ];
      const [left, right] = random.some(sides, 2, 2);
      const join = random.pick(JOINS);
      const on = join === "CROSS JOIN" ? "" : ` ON ${equality(scope, other.scope)}`;
      return note("failure across a join", `SELECT ${output} FROM ${left} ${join} ${right}${on}`);
    };
    return random.oneOf(
      () => `SELECT ${output} FROM ${sql} WHERE ${failure(scope)}`,
      () => `SELECT ${output} FROM ${sql} WHERE ${lookup(scope)} ${random.pick(["AND", "OR"])} ${failure(scope)}`,
      () => note("bare boolean", `SELECT count(*) AS x FROM (SELECT ${failure(scope)} AS ok FROM ${sql}) WHERE ok`),
      () => `SELECT ${output} FROM ${sql} WHERE ${random.some([lookup(scope), failureAnywhere()], 2, 2).join(" AND ")}`,
      () => `SELECT ${failureAnywhere()} AS x FROM ${sql} WHERE ${lookup(scope)}`,
      joined,
      joined,
    );
  }

  /** Trino would show the order in which the rows are stored. */
  function inStoredOrder({ name, columns }) {
    asked.showsStoredOrder = true;
    const { sql } = anyOf(scopeOf(name, columns));
    const forms = [`${sql} FROM ${name}`, `${sql} FROM ${name} LIMIT 2`, `array_agg(${sql}) AS x FROM ${name}`];
    return note("stored order", `SELECT ${random.pick([...forms, `${sql}, row_number() OVER () AS x FROM ${name}`])}`);
  }

  function withCtes() {
    const ctes = random.many(1, 2, () => {
      const name = fresh("w", 50);
      const { sql, columns } = query(random.pick([0, 0, 1]));
      const cte = { name, columns };
      visible = [...visible.filter((each) => each.name !== name), cte, cte, cte];
      return `${name} AS (${sql})`;
    });
    return note("CTE", `WITH ${ctes.join(", ")} ${query(random.pick([1, 2]), true).sql}`);
  }

  function recursive() {
    const { sql, scope } = source(0);
    const seed = `SELECT CAST(count(*) % 3 AS bigint) FROM ${sql} WHERE ${comparison(scope)}`;
    const body = `${seed} UNION ALL SELECT n + 1 FROM steps WHERE n < 3`;
    return note("recursive CTE", `WITH RECURSIVE steps (n) AS (${body}) SELECT * FROM steps`);
  }

  const ordered = relations.filter(({ hasOneOrder }) => hasOneOrder);
  const forms = [
    [22, aimed],
    [ordered.length > 0 ? 3 : 0, () => inStoredOrder(random.pick(ordered))],
    [8, () => `SELECT * ${from(0).sql}`],
    [14, withCtes],
    [1, recursive],
    [52, () => query(2, true).sql],
  ];
  const marked = random.oneOf(...forms.flatMap(([weight, form]) => Array(weight).fill(form)));
  const sql = marked.replace(/\0(\d+)\0/g, (_, at) => {
    asked.parameters.push(values[at]);
    return "?";
  });
  return { ...asked, dependsOnOrder: asked.showsStoredOrder, sql, traits: [...traits] };
}
