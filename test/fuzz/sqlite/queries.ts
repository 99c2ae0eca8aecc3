import { comparison, constant, spelledOut, trap, trapForHiddenRows, value } from "./expressions.ts";
import { withKeyLookups } from "./key-lookups.ts";
import { quoted } from "./names.ts";
import { HIDDEN_TABLES } from "./rows.ts";

/** Once the sizes of a query's relations multiply to this, it gets no further join or subquery. */
const MOST_WORK = 2000;

/**
 * Returns a function that draws one query over `relations`. Each has a `name`, a `size`, its columns' `names` and
 * those that are `shown` as they are, shown and `indexed`, or `computed`. One that `hasTraps` holds, in hidden rows, values that no other has.
 *
 * The functions below share the `draft`, which collects what is known of the query. A `scope` holds the `relations`
 * that can be named at some place in it, and the `outer` columns that a subquery there may refer to.
 */
export function queryMaker(random, relations, drawName) {
  return () => {
    const draft = { random, parameters: [], named: [], dependsOnOrder: false, cannotFail: true, aliases: 0, work: 1 };
    draft.drawName = () => drawName(draft.named);
    const sql = statement(draft, { relations, outer: [] });
    const { parameters, dependsOnOrder, isOrdered, cannotFail } = draft;
    return { sql, parameters, dependsOnOrder, isOrdered, cannotFail };
  };
}

function ordered(draft, sql) {
  draft.dependsOnOrder = true;
  return sql;
}

/** A name that is not among `taken`, to which it is added. */
function freshName(draft, taken = []) {
  const borrowed = draft.random.chance(45) ? draft.drawName() : undefined;
  const name = borrowed && !taken.includes(borrowed) ? borrowed : `a${draft.aliases++}`;
  taken.push(name);
  return name;
}

const written = ({ random }, name) => (/^[actv]+\d+$/.test(name) && random.chance(90) ? name : quoted(random, name));

function statement(draft, scope) {
  const { random } = draft;
  if (random.chance(20)) return planned(draft, scope);
  if (random.chance(15)) return withKeyLookups(draft, scope);
  if (random.chance(8)) return filteredByAlias(draft, scope);
  if (random.chance(75)) return select(draft, scope);
  const single = () => derived(draft, scope, 1).sql;
  return random.oneOf(
    () => `${single()} UNION ALL ${single()}`,
    () => ordered(draft, `${single()} ${random.pick(["UNION", "EXCEPT", "INTERSECT"])} ${single()}`),
    ...Array(4).fill(() => withCte(draft, scope, (inner) => select(draft, inner))),
  );
}

/**
 * Conditions on public columns alone keep a table on the live route, where the planner could leak. SQLite tests what
 * an index holds before it reads the row, so a trap on an indexed column could run ahead of a row filter.
 */
function planned(draft, { relations }) {
  const { random } = draft;
  const filtered = relations.filter(({ hasTraps }) => hasTraps);
  const isAfterHiddenRows = filtered.length > 0 && random.chance(40);
  const [a, b] = [random.pick(isAfterHiddenRows ? filtered : relations), random.pick(relations)];
  const key = ({ shown, indexed, names }) =>
    random.pick([random.chance(70) ? indexed : [], shown, names].find((some) => some.length > 0));
  const test = () => {
    const column = `a.${key(a)}`;
    const lookUp = `${column} ${random.pick(isAfterHiddenRows ? ["=", ">", ">", "<="] : ["=", "=", ">", "<="])} ${constant(draft)}`;
    return isAfterHiddenRows ? `${lookUp} AND ${trapForHiddenRows(random, column)}` : lookUp;
  };
  const tests = () => random.many(1, random.pick([1, 3]), test).join(" AND ");
  const selected = (alias, { names }) => random.some(names, 1, 3).map((name) => `${alias}.${name}`);
  const join = () => `${random.pick(["", "LEFT"])} JOIN ${b.name} b ON a.${key(a)} = b.${key(b)}`;
  return random.oneOf(
    () => `SELECT ${selected("a", a)} FROM ${a.name} a WHERE ${tests()}`,
    () =>
      `SELECT ${selected("b", b)} FROM ${a.name} a ${join()} ${isAfterHiddenRows || random.chance(20) ? `WHERE ${tests()}` : ""}`,
  );
}

/** SQLite lets WHERE, and its subqueries, use an alias of the select list. */
function filteredByAlias(draft, scope) {
  const alias = written(draft, freshName(draft));
  const { sql, columns } = from(draft, scope, [alias, alias, alias]);
  return `SELECT ${value(draft, columns)} AS ${alias}, ${spelledOut(draft.random.pick(columns))} ${sql}`;
}

/** The CTE may take the name of a table, which it then hides from the query but must not hide from the owner's SQL. */
function withCte(draft, scope, drawBody) {
  const { random } = draft;
  const name = draft.drawName();
  const others = scope.relations.filter((relation) => relation.name !== name);
  if (others.length === 0) return drawBody(scope);
  const { sql, names } = derived(draft, { ...scope, relations: others });
  const cte = { name, names, size: 3 };
  // Not `false`, which an alias of the query's own could make true for ever.
  const recursion = random.chance(15) ? `UNION ALL SELECT * FROM ${written(draft, name)} WHERE 0` : "";
  const body = drawBody({ ...scope, relations: [...others, cte, cte] });
  return `WITH ${written(draft, name)} AS ${random.pick(["", "", "MATERIALIZED", "NOT MATERIALIZED"])} (${sql} ${recursion}) ${body}`;
}

/** A SELECT whose rows are the same in any plan, with the `names` of its columns. */
function derived(draft, scope, width = draft.random.between(1, 3)) {
  const { random } = draft;
  const { sql, columns, visible } = from(draft, scope);
  const isGrouped = width > 1 && random.chance(20);
  const items = isGrouped
    ? [`quote(${random.pick(columns)})`, "count(*)"]
    : random.many(width, width, () => (random.chance(90) ? value(draft, visible) : constant(draft)));
  const taken = [];
  const list = items.map((item) => `${item} AS ${written(draft, freshName(draft, taken))}`);
  // SQLite renames a subquery's column that is called true or false.
  const names = taken.map((name, at) => (/^(true|false)$/.test(name) ? `column${at + 1}` : name));
  return { sql: `SELECT ${list} ${sql} ${isGrouped ? "GROUP BY 1" : ""}`, names };
}

function select(draft, scope) {
  const { random } = draft;
  const { sql, columns } = from(draft, scope);
  const column = () => random.pick(columns);
  const values = (most) => random.many(1, most, () => value(draft, columns));
  const aggregate = () =>
    random.pick([
      "count(*)",
      `count(DISTINCT ${column()})`,
      `max(${column()})`,
      `min(${column()})`,
      `total(${column()})`,
    ]);
  const having = () =>
    random.chance(30) ? `HAVING count(${column()}) ${random.pick([">", "<="])} ${constant(draft)}` : "";
  // WHERE, ORDER BY and a function's arguments can see these aliases, and so can the subqueries in them.
  const list = (...items) =>
    [...items.flat(), ...random.many(0, random.pick([0, 2, 8]), () => constant(draft))].map((item) =>
      item !== "*" && random.chance(75) ? `${item} AS ${quoted(random, draft.drawName())}` : item,
    );
  const sortKey = () => (random.chance(20) ? scalar(draft, { ...scope, outer: columns }) : column());
  return random.oneOf(
    () => `SELECT ${list(values(3))} ${sql}`,
    ...Array(3).fill(() => `SELECT ${list(values(3).map(spelledOut))} ${sql}`),
    () => `SELECT ${list(values(2), scalar(draft, { ...scope, outer: columns }))} ${sql}`,
    () => `SELECT ${list("*")} ${sql}`,
    () => `SELECT DISTINCT ${list(random.many(1, 2, column))} ${sql}`,
    () => `SELECT ${list(values(3))} ${sql} ORDER BY ${sortKey()} ${random.pick(["", "DESC", "NULLS LAST"])}`,
    () => {
      const key = value(draft, columns);
      const limit = random.pick(["", `LIMIT ${random.between(1, 6)} OFFSET ${random.below(3)}`]);
      draft.isOrdered = true;
      return `SELECT ${list(key, spelledOut(key))} ${sql} ORDER BY 1 ${random.pick(["", "DESC"])}, 2 ${limit}`;
    },
    () => `SELECT ${list(aggregate())} ${sql}`,
    () => `SELECT ${list(value(draft, columns), aggregate())} ${sql} GROUP BY 1 ${having()}`,
    () =>
      `SELECT ${list(column(), column(), aggregate())} ${sql} GROUP BY ${random.pick(["1, 2", "2, 1"])} ${having()}`,
    () => `SELECT ${list(`count(*) FILTER (WHERE ${comparison(draft, columns)})`)} ${sql} GROUP BY ${column()}`,
    () => {
      const frame = random.pick(["", "GROUPS 1 PRECEDING", "RANGE CURRENT ROW EXCLUDE CURRENT ROW"]);
      const window = `${random.pick(["", `PARTITION BY ${column()}`])} ORDER BY ${column()} ${frame}`;
      return `SELECT ${list(column(), `${random.pick(["rank()", "count(*)"])} OVER (${window})`)} ${sql}`;
    },
    ...Array(3).fill(() => ordered(draft, showingOrder(draft, { sql, column, values, list }))),
  );
}

/** These turn the order of rows into values, which twins must share too. */
function showingOrder({ random }, { sql, column, values, list }) {
  const window = () => `${random.pick(["row_number()", `lag(${column()})`])} OVER (PARTITION BY ${column()})`;
  return random.oneOf(
    () => `SELECT ${list(values(2))} ${sql} ${random.pick(["", "ORDER BY 1"])} LIMIT ${random.between(1, 6)}`,
    () => `SELECT ${list(column(), `${random.pick(["group_concat", "min", "max", "count"])}(${column()})`)} ${sql}`,
    () => `SELECT ${list(column(), `quote(${column()})`, `group_concat(${column()})`)} ${sql} GROUP BY 1`,
    () => `SELECT ${list(column(), window())} ${sql}`,
  );
}

/** FROM and WHERE. `columns` are its own, and `visible` adds the outer ones and the select list's `aliases`. */
function from(draft, scope, aliases = []) {
  const { random } = draft;
  const taken = [];
  let { sql, columns, names } = relation(draft, scope, taken, []);
  for (let joins = random.pick([0, 0, 0, 0, 1, 1, 2]); joins > 0 && draft.work < MOST_WORK; joins--) {
    const kind = random.pick(["", "", "", "LEFT", "LEFT", "RIGHT", "FULL", "CROSS"]);
    const other = relation(draft, scope, taken, /RIGHT|FULL/.test(kind) ? [] : columns);
    const common = [...new Set(other.names)].filter((name) => names.includes(name));
    if (random.chance(10)) sql += ` NATURAL ${kind} JOIN ${other.sql}`;
    else if (common.length > 0 && random.chance(30)) {
      sql += ` ${kind} JOIN ${other.sql} USING (${random.some(common, 1, 2).map((name) => written(draft, name))})`;
    } else {
      const extra = random.chance(15) ? `AND ${random.pick([comparison, trap])(draft, other.columns)}` : "";
      sql += ` ${kind} JOIN ${other.sql} ON ${random.pick(columns)} = ${random.pick(other.columns)} ${extra}`;
    }
    [columns, names] = [columns.concat(other.columns), names.concat(other.names)];
  }
  if (taken.length === 1 && random.chance(30)) columns = names.map((name) => written(draft, name));
  const visible = [...columns, ...columns, ...scope.outer, ...aliases];
  const conditions = [
    scope.outer.length > 0 && random.chance(50) && correlation(draft, columns, scope.outer),
    (aliases.length > 0 || random.chance(draft.aliases > 1 ? 40 : 60)) &&
      condition(draft, { ...scope, outer: visible }),
  ].filter(Boolean);
  return { sql: `FROM ${sql} ${conditions.length > 0 ? `WHERE ${conditions.join(" AND ")}` : ""}`, columns, visible };
}

function correlation({ random }, columns, outer) {
  return `${random.pick(columns)} ${random.pick(["=", "=", ">", "IS NOT"])} ${random.pick(outer)}`;
}

/** One item of FROM. A function's argument may refer to the `earlier` columns. */
function relation(draft, scope, taken, earlier) {
  const { random } = draft;
  const canNest = draft.work < MOST_WORK;
  // Nesting counts as work too, or a query over empty tables could grow without end.
  draft.work *= 2;
  const { sql, names } =
    canNest && random.chance(draft.named.length === 0 ? 35 : 15)
      ? random.oneOf(
          () => tableFunction(draft, { ...scope, outer: [...scope.outer, ...earlier] }),
          () => subqueryInFrom(draft, scope),
        )
      : table(draft, scope);
  const alias = written(draft, freshName(draft, taken));
  return { sql: `${sql} AS ${alias}`, names, columns: names.map((name) => `${alias}.${written(draft, name)}`) };
}

function table(draft, { relations }) {
  const { random } = draft;
  if (random.chance(1)) return { sql: random.pick(HIDDEN_TABLES), names: [random.pick(["c0", "who", "item"])] };
  const { name, names, size, computed = [] } = random.pick(relations);
  draft.named.push(name);
  draft.work *= Math.max(size / 2, 1);
  // Reading a computed column runs the owner's SQL, so those are drawn more often.
  return { sql: written(draft, name), names: [...names, ...computed, ...computed] };
}

function subqueryInFrom(draft, scope) {
  const { random } = draft;
  if (random.chance(60)) {
    const { sql, names } = derived(draft, scope);
    return { sql: `(${sql})`, names };
  }
  const { sql, names } = table(draft, scope);
  const columns = names.map((name) => written(draft, name));
  const tail = random.oneOf(
    () => `WHERE ${comparison(draft, columns)}`,
    () => ordered(draft, `LIMIT ${random.between(1, 9)}`),
    () => `ORDER BY ${random.pick(columns)}`,
  );
  return { sql: `(SELECT * FROM ${sql} ${tail})`, names };
}

function tableFunction(draft, scope) {
  const { random } = draft;
  const collected = () => {
    const { sql, columns } = from(draft, scope);
    const column = random.pick(columns);
    // JSON cannot hold every BLOB.
    const element = `iif(typeof(${column}) = 'blob', 'a blob', ${column})`;
    const order = random.chance(80) ? `ORDER BY quote(${column}) COLLATE BINARY` : ordered(draft, "");
    return `(SELECT json_group_array(${element} ${order}) ${sql})`;
  };
  const argument =
    scope.outer.length > 0 && random.chance(40)
      ? `json_array(quote(${random.pick(scope.outer)}), 'a', 1)`
      : collected();
  return {
    sql: `${random.pick(["json_each", "json_each", "jsonb_each"])}(${argument})`,
    names: ["value", "atom", "key"],
  };
}

/** On the columns of `scope.outer`. */
function condition(draft, scope) {
  const { random } = draft;
  const simple = () => comparison(draft, scope.outer);
  const nested = () => (draft.work < MOST_WORK ? subqueryCondition(draft, scope) : simple());
  return random.oneOf(
    simple,
    simple,
    simple,
    nested,
    nested,
    () => trap(draft, scope.outer),
    () => `(${condition(draft, scope)} ${random.pick(["AND", "OR"])} ${condition(draft, scope)})`,
  );
}

function subqueryCondition(draft, scope) {
  const { random } = draft;
  const single = (inner) => derived(draft, inner, 1).sql;
  const subquery = () => (random.chance(15) ? withCte(draft, scope, single) : single(scope));
  return random.oneOf(
    () => `${value(draft, scope.outer)} ${random.pick(["IN", "IN", "NOT IN"])} (${subquery()})`,
    () => `${random.pick(["", "", "NOT"])} EXISTS (${subquery()})`,
    () => `${scalar(draft, scope)} ${random.pick([">", "<=", "IS NOT"])} ${value(draft, scope.outer)}`,
  );
}

function scalar(draft, scope) {
  const { random } = draft;
  if (draft.work >= MOST_WORK) return `(SELECT ${value(draft, scope.outer)})`;
  const { sql, columns } = from(draft, scope);
  const column = random.pick(columns);
  if (random.chance(15)) return ordered(draft, `(SELECT ${column} ${sql})`);
  const result = random.pick([`count(${column})`, `count(DISTINCT ${column})`, `max(quote(${column}) COLLATE BINARY)`]);
  return `(SELECT ${result} ${sql})`;
}
