/** Only rows that a filter hides hold this. */
export const HIDDEN_ROW_MARK = "hidden row";

const CONSTANTS = { int: [0, 1, 2, 3, 5, 77], text: ["a", "b", "***", "a***", "***@x.org", HIDDEN_ROW_MARK] };

/**
 * Returns a function that draws one query over `relations`, each with a `name` and `columns` of [name, kind].
 * The planner may join twins in different orders, so only a query on one table goes without a total ORDER BY.
 */
export function queryMaker(random, relations) {
  let parameters;
  let dependsOnOrder;
  let aliases;

  const of = (columns, kind) => random.pick(columns.filter((column) => column.kind === kind)).sql;
  const anyKind = () => random.pick(["int", "int", "text"]);
  const constant = (kind) => {
    const value = random.pick(CONSTANTS[kind]);
    if (random.chance(35)) return `$${parameters.push(value)}`;
    return kind === "text" ? `'${value}'` : value;
  };
  const condition = (columns, depth = 0, kind = anyKind()) =>
    random.oneOf(
      () => `${of(columns, kind)} = ${constant(kind)}`,
      () => `${of(columns, kind)} ${random.pick([">", "<", ">=", "<>", "IS DISTINCT FROM"])} ${constant(kind)}`,
      () => `${constant(kind)} ${random.pick(["=", "<", ">="])} ${of(columns, kind)}`,
      () => `${of(columns, kind)} ${random.pick(["IN", "NOT IN"])} (${random.many(1, 3, () => constant(kind))})`,
      () => `${of(columns, "int")} ${random.pick(["BETWEEN", "NOT BETWEEN"])} 1 AND ${constant("int")}`,
      () => `${random.pick(columns).sql} ${random.pick(["IS NULL", "IS NOT NULL"])}`,
      () => `${condition(columns, depth + 1)} AND ${condition(columns, depth + 1)}`,
      () => `${random.pick(["", "NOT"])} (${condition(columns, depth + 1)} OR ${condition(columns, depth + 1)})`,
      () => (depth > 0 ? "true" : subquery(columns)),
      // These fail on a hidden row, or on its value in the planner's statistics, and on nothing else.
      () => `1 / (77 - ${random.pick(columns.filter(({ sql }) => sql.endsWith("c1"))).sql}) = 0`,
      () => `'a' ~ ${random.pick(columns.filter(({ sql }) => sql.endsWith("c0"))).sql}`,
    );
  const subquery = (outer, kind = anyKind()) => {
    const { sql, columns } = relation();
    const correlated = () => `FROM ${sql} WHERE ${of(columns, kind)} = ${of(outer, kind)}`;
    return random.oneOf(
      () => `${of(outer, kind)} ${random.pick(["IN", "NOT IN"])} (SELECT ${of(columns, kind)} FROM ${sql})`,
      () => `${random.pick(["", "NOT"])} EXISTS (SELECT ${correlated()})`,
      () => `(SELECT count(*) ${correlated()}) ${random.pick(["=", ">"])} 0`,
    );
  };

  const relation = (mayBeHidden = true) => {
    const alias = `a${aliases++}`;
    const { columns, hasKey, ...drawn } = random.pick(relations);
    const name = mayBeHidden && random.chance(1) ? random.pick(["secrets", "only_here", "grants"]) : drawn.name;
    const named = columns.map(([column, kind]) => ({ sql: `${alias}.${column}`, kind }));
    const isPlain = random.chance(90);
    const sql = isPlain ? `${random.pick(["", "", "public.", "ONLY "])}${name}` : `(SELECT * FROM ${name})`;
    return { sql: `${sql} ${alias}`, columns: named, key: isPlain && hasKey && `${alias}.id` };
  };
  const from = () => {
    const first = relation();
    let { sql, columns } = first;
    for (let joins = random.pick([0, 1, 1, 2]), done = 0; done < joins; done++) {
      const other = relation();
      const kind = random.pick(["", "", "LEFT", "LEFT", "RIGHT", "FULL"]);
      const both = [...columns, ...other.columns];
      const on = () =>
        `ON ${of(columns, "int")} = ${of(other.columns, "int")} ${random.chance(40) ? `AND ${condition(both, 1)}` : ""}`;
      sql += ` ${kind} JOIN ${other.sql} ${done === 0 && random.chance(25) ? `USING (${random.pick(["id", "c1"])})` : on()}`;
      columns = both;
    }
    return { sql: `FROM ${sql} ${random.chance(70) ? `WHERE ${condition(columns)}` : ""}`, columns, first };
  };

  const select = () => {
    const { sql, columns, first } = from();
    const column = () => random.pick(columns).sql;
    return random.oneOf(
      () => `SELECT ${random.many(1, 3, column)} ${sql}`,
      () => `SELECT * ${sql}`,
      () => `SELECT DISTINCT ${column()}::text ${sql}`,
      () => `SELECT count(DISTINCT ${column()}), max(${column()}), sum(${of(columns, "int")}) ${sql}`,
      () => `SELECT ${column()}, count(*) ${sql} GROUP BY ROLLUP (1)`,
      () =>
        `SELECT ${random.pick(first.columns).sql}, count(*) ${sql} GROUP BY ${first.key || first.columns.map((each) => each.sql)}`,
      () => `SELECT rank() OVER (ORDER BY ${column()}), to_jsonb(${column().split(".")[0]}) ${sql}`,
      () => `WITH t0 AS (SELECT ${of(columns, "text")} ${sql}) SELECT * FROM t0 UNION SELECT c0 FROM t1`,
    );
  };
  const inHeapOrder = () => {
    const { sql, columns } = relation(false);
    const where = random.chance(70) ? `WHERE ${condition(columns, 1)}` : "";
    const column = random.pick(columns).sql;
    dependsOnOrder = random.chance(15);
    const values = dependsOnOrder
      ? [`${column}::text::int`]
      : [column, columns[0].sql, `string_agg(${column}::text, '')`];
    return `SELECT ${random.pick(values)} FROM ${sql} ${where}`;
  };

  return () => {
    [parameters, dependsOnOrder, aliases] = [[], false, 0];
    const sql = random.chance(30) ? inHeapOrder() : `SELECT ROW(q.*)::text FROM (${select()}) q ORDER BY 1`;
    return { sql, parameters, dependsOnOrder };
  };
}
