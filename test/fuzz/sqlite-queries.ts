import { LITERALS } from "./sqlite-values.ts";

const PARAMETERS = ["a", "A", "b", "1", "***", "***@y.org", "2024-01-01", "ab***", 0, 1, 2, 3, 10, 2.5, null];
const FAILS = ["abs(-9223372036854775808)", "json('{')"];

/** Returns a function that draws one query over `relations`, each of which has a `name` and its columns' `names`. */
export function queryMaker(random, relations) {
  let parameters;
  let dependsOnOrder;
  let aliases;
  const ordered = (sql) => {
    dependsOnOrder = true;
    return sql;
  };

  const constant = () => {
    if (random.chance(60)) return random.pick(["'a'", "1", random.pick(LITERALS)]);
    return `?${parameters.push(random.pick(PARAMETERS))}`;
  };
  const value = (columns) => {
    const column = random.pick(columns);
    if (random.chance(82)) return column;
    return random.oneOf(
      () => `${random.pick(["lower", "length", "typeof", "quote"])}(${column})`,
      () => `coalesce(${column}, ${random.pick(columns)})`,
      () => `${column} COLLATE ${random.pick(["NOCASE", "BINARY"])}`,
      () => `CAST(${column} AS ${random.pick(["TEXT", "INTEGER"])})`,
      () => `${column} >= 18`,
      () => `atan2(${column}, -1)`,
    );
  };
  const condition = (columns, depth = 0) =>
    random.oneOf(
      () => `${value(columns)} = ${constant()}`,
      () => `${value(columns)} = ${constant()}`,
      () => `${value(columns)} ${random.pick([">", "<", ">=", "<>", "IS", "IS NOT"])} ${constant()}`,
      () =>
        `${value(columns)} ${random.pick(["IS NULL", "IS NOT NULL", "IS NOT NULL", "LIKE 'a%'", "GLOB '*a*'", "> 0"])}`,
      () => `${value(columns)} IN (${random.many(1, 3, constant)})`,
      () => `${random.pick(columns)}`,
      () => `(${condition(columns, depth + 1)} ${random.pick(["AND", "OR"])} ${condition(columns, depth + 1)})`,
      () => (depth > 0 ? "1" : subquery(columns)),
      () =>
        random.chance(70) ? "1" : ordered(`CASE WHEN ${condition(columns, 1)} THEN ${random.pick(FAILS)} ELSE 1 END`),
    );
  const subquery = (outer) => {
    const { sql, columns } = relation();
    return random.oneOf(
      () => `${value(outer)} ${random.pick(["IN", "NOT IN"])} (SELECT ${random.pick(columns)} FROM ${sql})`,
      () => `EXISTS (SELECT 1 FROM ${sql} WHERE ${random.pick(columns)} = ${random.pick(outer)})`,
      () => ordered(`${value(outer)} = (SELECT ${random.pick(columns)} FROM ${sql})`),
      () => `(SELECT count(*) FROM ${sql} WHERE ${random.pick(columns)} > ${random.pick(outer)}) > 1`,
    );
  };

  const relation = () => {
    const alias = `a${aliases++}`;
    const { name, names } = random.chance(1)
      ? { name: random.pick(["secrets", "only_here"]), names: ["c0"] }
      : random.pick(relations);
    const columns = names.map((column) => `${alias}.${column}`);
    if (random.chance(90)) return { sql: `${name} ${alias}`, columns };
    const tail = random.oneOf(
      () => `WHERE ${condition(names, 1)}`,
      () => ordered(`LIMIT ${random.between(1, 9)}`),
      () => `ORDER BY ${random.pick(names)}`,
    );
    return { sql: `(SELECT * FROM ${name} ${tail}) ${alias}`, columns };
  };
  const from = () => {
    let { sql, columns } = relation();
    for (let joins = random.pick([0, 0, 0, 1, 1, 2]); joins > 0; joins--) {
      const other = relation();
      const kind = random.pick(["", "", "", "LEFT", "LEFT", "RIGHT", "FULL", "CROSS"]);
      sql += random.chance(85)
        ? ` ${kind} JOIN ${other.sql} ON ${random.pick(columns)} = ${random.pick(other.columns)}`
        : random.pick([` NATURAL ${kind} JOIN ${other.sql}`, ` ${kind} JOIN ${other.sql} USING (c0)`]);
      columns = [...columns, ...other.columns];
    }
    return { sql: `FROM ${sql} ${random.chance(55) ? `WHERE ${condition(columns)}` : ""}`, columns };
  };

  const select = () => {
    const { sql, columns } = from();
    const values = (most) => random.many(1, most, () => value(columns));
    const column = () => random.pick(columns);
    return random.oneOf(
      () => `SELECT ${values(3)} ${sql}`,
      () => `SELECT ${values(2)} ${sql}`,
      () => `SELECT * ${sql}`,
      () => `SELECT DISTINCT ${random.many(1, 2, column)} ${sql}`,
      () => `SELECT ${values(3)} ${sql} ORDER BY ${column()} ${random.pick(["", "DESC", "NULLS LAST"])}`,
      () => ordered(`SELECT ${values(2)} ${sql} ${random.pick(["", "ORDER BY 1"])} LIMIT ${random.between(1, 6)}`),
      () =>
        `SELECT ${random.pick(["count(*)", `count(DISTINCT ${column()})`, `max(${column()})`, `total(${column()})`])} ${sql}`,
      () => `SELECT ${column()}, count(*), min(${column()}) ${sql} GROUP BY 1`,
      () => ordered(`SELECT ${column()}, ${random.pick(["group_concat", "min", "max", "count"])}(${column()}) ${sql}`),
      () => ordered(`SELECT ${column()}, quote(${column()}), group_concat(${column()}) ${sql} GROUP BY 1`),
      () =>
        ordered(
          `SELECT ${column()}, ${random.pick(["row_number()", `lag(${column()})`])} OVER (PARTITION BY ${column()}) ${sql}`,
        ),
      () => `SELECT ${column()}, rank() OVER (ORDER BY ${column()}) ${sql}`,
      () => `SELECT j.value FROM (SELECT quote(${column()}) AS x ${sql}), json_each(json_array(x)) j`,
    );
  };
  const single = () => {
    const { sql, columns } = from();
    return `SELECT ${random.pick(columns)} ${sql}`;
  };
  /** Conditions on public columns alone keep a table on the live route, where the planner could leak. */
  const planned = () => {
    const [a, b] = [random.pick(relations), random.pick(relations)];
    const key = ({ shown, names }) => random.pick(shown?.length > 0 ? shown : names);
    const test = () => `a.${key(a)} ${random.pick(["=", "=", ">", "<="])} ${constant()}`;
    const selected = (alias, { names }) => random.some(names, 1, 3).map((name) => `${alias}.${name}`);
    return random.oneOf(
      () => `SELECT ${selected("a", a)} FROM ${a.name} a WHERE ${random.many(1, 3, test).join(" AND ")}`,
      () =>
        `SELECT ${selected("b", b)} FROM ${a.name} a ${random.pick(["", "LEFT"])} JOIN ${b.name} b ON a.${key(a)} = b.${key(b)}`,
    );
  };
  const statement = () => {
    if (random.chance(25)) return planned();
    if (random.chance(85)) return select();
    return random.oneOf(
      () => `${single()} UNION ALL ${single()}`,
      () => ordered(`${single()} ${random.pick(["UNION", "EXCEPT", "INTERSECT"])} ${single()}`),
      () => `WITH w(x) AS ${random.pick(["", "MATERIALIZED"])} (${single()}) SELECT * FROM w a JOIN w b USING (x)`,
      () => `WITH t0(c0) AS (SELECT ${random.pick(relations[1].names)} FROM t1) SELECT c0 FROM t0`,
    );
  };

  return () => {
    [parameters, dependsOnOrder, aliases] = [[], false, 0];
    const sql = statement();
    return { sql, parameters, dependsOnOrder };
  };
}
