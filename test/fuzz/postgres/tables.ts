import { keyColumns, referenceColumns } from "../link-columns.ts";
import { dataColumn, gateColumn, keyColumn, secretColumn } from "../twin-columns.ts";
import { kindOf, literal, shuffled } from "../twin-values.ts";
import { constraintsOf, linkCondition, TYPE_PAIRS } from "./links.ts";
import { drawComputed, GATES, withNames, withVariables } from "./owner-sql.ts";
import { SECRETS, VALUES } from "./values.ts";

/** Tables share these names but not their types, so that USING has to convert. */
const COMMON_COLUMNS = {
  n: ["int4", "int8", "int8", "quantity", "numeric"],
  c: ["text", "varchar(9)"],
  d: ["date", "timestamp"],
};
const RARE_COLUMNS = {
  b: "bool",
  u: "uuid",
  m: "mood",
  j: "jsonb",
  raw: "json",
  e: "citext",
  h: "hstore",
  p: "ltree",
  geo: "geometry",
  vec: "vector",
};
const LAYOUTS = ["plain", "plain", "plain", "plain", "partitioned by key", "inherited"];
const HIDDEN_ORDERS = ["clustered", "partitioned"];

/**
 * A table in both twins, with its rule. `canUse(name)` says whether this world has a type, operator or feature.
 * `rows` tells for each row whether it is disclosed and whether `ONLY` reads it, and `fill(side)` gives a twin's SQL.
 * A table of a chain has its `place` in it, and the `parents` that its links lead to.
 */
export function drawTable(random, name, canUse, place = { links: [], incoming: [] }, parents = []) {
  const { links, incoming } = place;
  const isLinked = links.length + incoming.length > 0;
  // A partitioned table takes neither a foreign key that is NOT VALID, nor a unique key of any columns.
  const hasDeclaredLink = [...links, ...incoming].some(({ isDeclared }) => isDeclared);
  const layouts = canUse("hidden-order") && random.chance(35) ? HIDDEN_ORDERS : LAYOUTS;
  const layout = random.pick(layouts.filter((each) => !hasDeclaredLink || !each.startsWith("partitioned")));
  const gates = random
    .some(
      GATES.filter(({ type, needs }) => canUse(type) && canUse(needs)),
      isLinked && links.length === 0 ? 1 : 0,
      links.length > 0 ? 1 : 2,
    )
    .filter((_, at) => at === 0 || random.chance(40));
  const obstacles = [...gates, ...links];
  const hiddenRows = isLinked
    ? random.pick([6, 20, 120])
    : gates.length > 0
      ? random.pick([2, 6, 20, 120, 120, 500])
      : 0;
  const shownRows = random.chance(20) ? 24 : random.between(4, 10);
  const isShown = shuffled(random, [...Array(shownRows).fill(true), ...Array(hiddenRows).fill(false)]);
  const isUneven = canUse("uneven-statistics");
  const firstOfHeir = layout === "inherited" ? Math.ceil(isShown.length / 2) : isShown.length;
  const failedGates = isShown.map((shown) => (shown ? [] : random.some(obstacles, 1, 2)));
  const passes = (obstacle) => failedGates.map((failed) => !failed.includes(obstacle));

  const secrets = random.many(1, 2, (at) =>
    secretColumn(random, isShown, `s${at}`, SECRETS, { mayMove: layout !== "partitioned", isUneven }),
  );
  const rare = random.some(
    Object.entries(RARE_COLUMNS).filter(([, type]) => canUse(type)),
    0,
    3,
  );
  const data = (column, type) => dataColumn(random, isShown, column, type, VALUES[kindOf(type)], isUneven);
  const typePairs = TYPE_PAIRS.filter(([type]) => canUse(type));
  const columns = [
    keyColumn(random, isShown, firstOfHeir),
    ...Object.entries(COMMON_COLUMNS).map(([column, types]) => data(column, random.pick(types))),
    ...rare.map(([column, type]) => data(column, type)),
    ...gates.map((gate) => gateColumn(random, passes(gate), gate)),
    ...incoming.flatMap((link) => (link.isToId ? [] : keyColumns(random, isShown, link, typePairs))),
    ...links.flatMap((link, at) => referenceColumns(random, passes(link), link, parents[at])),
    ...secrets,
  ];
  const computed = random.many(0, random.pick([0, 2]), (at) => {
    const { type, sql } = drawComputed(random, columns);
    return { name: `k${at}`, seenAs: type, sql: withNames(random, sql, name) };
  });
  const conditions = gates.map(({ filters }) => `(${withNames(random, random.pick(filters), name)})`);
  const filter = [...conditions, ...links.map((link, at) => linkCondition(name, link, parents[at]))].join(" AND ");
  const sealed = canUse("sealed") && random.chance(50);
  const hasRowSecurity = filter !== "" && !isLinked && canUse("row-security") && random.chance(60);
  const hasKey = layout !== "partitioned" && random.chance(90);

  const insert = (target, side, rows) => {
    const values = rows.map((at) => `(${columns.map(({ sides }) => literal(sides[side][at]))})`);
    return `INSERT INTO ${target} VALUES ${values}`;
  };
  const all = [...isShown.keys()];
  // A sealed table hides the order of insertion too.
  const orders = [all, sealed ? shuffled(random, all) : all];
  const definitions = [
    ...layoutSql(name, layout, columns, hasKey, secrets[0]),
    ...random.many(1, 3, () => `CREATE INDEX ON ${name} ${drawIndex(random, columns, secrets)}`),
    ...(hasRowSecurity
      ? [
          `ALTER TABLE ${name} ENABLE ROW LEVEL SECURITY`,
          `CREATE POLICY shown ON ${name} USING (${withVariables(filter)})`,
        ]
      : []),
  ];
  const constraints = constraintsOf(random, name, place);
  return {
    name,
    columns,
    computed,
    filter,
    conditions: hasRowSecurity ? [] : conditions,
    links,
    hasBothKindsOfRow: hiddenRows > 0,
    hasKey,
    layout,
    rows: isShown.map((shown, at) => ({
      isShown: shown,
      isOwn: at < firstOfHeir && !layout.startsWith("partitioned"),
    })),
    rule: {
      public_columns: columns.filter(({ isPublic }) => isPublic).map((column) => column.name),
      masks: Object.fromEntries(secrets.map((column) => [column.name, column.mask])),
      computed: Object.fromEntries(computed.map((column) => [column.name, column.sql])),
      sealed: sealed || undefined,
    },
    fill: (side) => [
      ...definitions,
      insert(
        name,
        side,
        orders[side].filter((at) => at < firstOfHeir),
      ),
      ...(layout === "inherited"
        ? [
            insert(
              `${name}_heir`,
              side,
              orders[side].filter((at) => at >= firstOfHeir),
            ),
          ]
        : []),
      ...constraints,
      ...(layout === "clustered" ? [`CLUSTER ${name} USING ${name}_order`] : []),
    ],
  };
}

function layoutSql(name, layout, columns, hasKey, secret) {
  const create = `CREATE TABLE ${name} (${columns.map((column) => `${column.name} ${column.type}`)}${hasKey ? ", PRIMARY KEY (id)" : ""})`;
  const partitions = (bounds) =>
    bounds.map((bound, at) => `CREATE TABLE ${name}_part${at} PARTITION OF ${name} ${bound}`);
  switch (layout) {
    case "clustered":
      return [create, `CREATE INDEX ${name}_order ON ${name} (${secret.name})`];
    case "partitioned": {
      // One for each value, so that the twins' partitions trade rows but keep their sizes.
      const bounds = secret.stored.map((value) => `FOR VALUES IN (${literal(value)})`);
      return [`${create} PARTITION BY LIST (${secret.name})`, ...partitions(bounds)];
    }
    case "partitioned by key":
      return [`${create} PARTITION BY RANGE (id)`, ...partitions(["FOR VALUES FROM (1) TO (4)", "DEFAULT"])];
    case "inherited":
      return [create, `CREATE TABLE ${name}_heir () INHERITS (${name})`];
    default:
      return [create];
  }
}

function drawIndex(random, columns, secrets) {
  const secret = random.pick(secrets).name;
  const any = random.pick(columns.filter(({ type }) => type !== "json")).name;
  const common = random.pick(Object.keys(COMMON_COLUMNS));
  return random.pick([
    `(${any})`,
    `(${common})`,
    `(${secret}, id)`,
    `(${secret}) INCLUDE (id, n, c)`,
    `(${common}, ${secret} DESC)`,
    `(${common}, (${secret} IS NULL), ${secret})`,
  ]);
}

/** A view that hides the table's hidden rows by its own WHERE, and may be sorted by a masked column. */
export function drawView(random, table, canUse) {
  const name = `${table.name}_view`;
  const secret = random.pick(table.columns.filter(({ mask }) => mask)).name;
  const sealed = canUse("sealed") && random.chance(50);
  // A materialised view keeps the order in which its table was read, which only `sealed` hides.
  const hidesOrder = sealed || (!table.rule.sealed && /^(plain|inherited)$/.test(table.layout));
  // From version 17 it is filled under a search path on which the owner's function finds no table.
  const mayStore = hidesOrder && !table.filter.includes("may_see");
  const order = canUse("hidden-order") && random.chance(50) ? `ORDER BY ${secret} ${random.pick(["", "DESC"])}` : "";
  const select = `SELECT * FROM ${table.name} ${table.filter && `WHERE ${withVariables(table.filter)}`} ${order}`;
  const definitions = random.pick([
    [`CREATE VIEW ${name} AS ${select}`],
    [`CREATE VIEW ${name} WITH (security_barrier) AS ${select}`],
    [`CREATE VIEW ${name}_inner AS ${select}`, `CREATE VIEW ${name} AS SELECT * FROM ${name}_inner`],
    [`CREATE ${mayStore ? "MATERIALIZED" : ""} VIEW ${name} AS ${select}`],
  ]);
  return {
    name,
    columns: table.columns,
    computed: [],
    conditions: [],
    links: [],
    rows: table.rows.map(({ isShown }) => ({ isShown, isOwn: true })),
    // Rules do not carry over from a table to its views.
    rule: { ...table.rule, computed: undefined, sealed: sealed || table.rule.sealed },
    fill: () => definitions,
  };
}
