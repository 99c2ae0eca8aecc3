// Draws the views of a world, as relations: see sqlite-tables.ts. Shared values alone select a view's rows.
import { ownerCondition, ownerValue, sharedNames, withoutVariables } from "./owner-sql.ts";

/** `base` is a table or another view. `others` are the tables that have the same rows in both twins. */
export function drawView(random, base, others) {
  const where = () => {
    const conditions = [
      base.filter && withoutVariables(base.filter),
      random.chance(45) && ownerCondition(random, base, others),
    ].filter(Boolean);
    return conditions.length > 0 ? `WHERE ${conditions.join(" AND ")}` : "";
  };
  const canGroup = sharedNames(base).length > 0;
  const { columns, select, size } = (canGroup && random.chance(10) ? groups : rows)(random, base, others, where);
  const view = { name: `v${base.name}`, columns, size };
  const header = random.chance(15) ? `(${columns.map(({ name }) => name)})` : "";
  // In a view, though not in a policy, SQLite takes "a" for text if no column has that name.
  const body = random.chance(30) ? select.replaceAll(/'(a|me|withheld)'/g, '"$1"') : select;
  return {
    ...view,
    computed: random.chance(20) ? [{ name: "k", ...ownerValue(random, view, others) }] : [],
    filter: random.chance(10) ? ownerCondition(random, view, others) : undefined,
    sql: [`CREATE VIEW ${view.name} ${header} AS ${body}`],
  };
}

function groups(random, base, _others, where) {
  const [key, count] = [`key_${base.name}`, `count_${base.name}`];
  const items = `quote(${random.pick(sharedNames(base))}) AS ${key}, count(*) AS ${count}`;
  const select = `SELECT ${items} FROM ${base.name} ${where()} GROUP BY 1`;
  return { columns: [{ name: key }, { name: count }], select, size: Math.min(base.size, 15) };
}

/** Some of the base's columns, hidden ones too, and some that are worked out. It may sort by any column. */
function rows(random, base, others, where) {
  const shown = base.columns.filter(({ secret }) => !secret);
  const passed = random.some(random.chance(50) && shown.length > 0 ? shown : base.columns, 1, 4);
  const peers = () => `count(*) OVER (PARTITION BY ${random.pick(shown).name})`;
  const derived = [
    ...base.computed.filter(() => random.chance(40)),
    ...(random.chance(40) ? [{ name: "w", ...ownerValue(random, base, others) }] : []),
    ...(shown.length > 0 && random.chance(8) ? [{ name: "peers", sql: peers() }] : []),
  ].map((column) => ({ ...column, name: `${column.name}_${base.name}` }));
  const [joined, join] = random.chance(25) ? drawJoin(random, base, others) : [[], ""];

  const items = [
    ...passed.map(({ name }) => name),
    ...derived.map(({ name, sql }) => `${sql} AS ${name}`),
    ...joined.map(({ name }) => name),
  ];
  const part = () => `SELECT ${items} FROM ${base.name} ${join} ${where()}`;
  const isDoubled = !join && random.chance(10);
  const order = random.chance(50) ? `ORDER BY ${random.pick(base.columns).name} ${random.pick(["", "DESC"])}` : "";
  return {
    columns: [...passed, ...derived, ...joined],
    select: `${part()} ${isDoubled ? `UNION ALL ${part()}` : order}`,
    size: base.size * (join || isDoubled ? 3 : 1),
  };
}

/** A column of a table-valued function or of another table, and the join that brings it in. */
function drawJoin(random, base, others) {
  const name = `joined_${base.name}`;
  const kind = random.pick(["JOIN", "LEFT JOIN"]);
  const candidates = others
    .filter(({ size }) => size <= 25)
    .flatMap((table) => table.columns.flatMap((column) => (column.secret ? [] : { table, column })));
  if (candidates.length === 0 || sharedNames(base).length === 0 || random.chance(40)) {
    return [[{ name, type: "" }], `${kind} (SELECT each.value AS ${name} FROM json_each('["a",1]') each)`];
  }
  const { table, column } = random.pick(candidates);
  const on = `${name} = ${random.pick(sharedNames(base))}`;
  return [[{ ...column, name }], `${kind} (SELECT ${column.name} AS ${name} FROM ${table.name}) ON ${on}`];
}
