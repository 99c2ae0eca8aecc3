import { keyColumns, referenceColumns } from "../link-columns.ts";
import { dataColumn, gateColumn, publicColumn, secretColumn } from "../twin-columns.ts";
import { literal, shuffled } from "../twin-values.ts";
import { COLUMNS, COMPUTED, GATES, OWNER_ALIASES, SECRETS, withVariables } from "./values.ts";

/** `id` is public and `u` is masked. Both are unique and NOT NULL, so InnoDB may store the rows in the order of either. */
// biome-ignore format: a table
const KEYS = {
  public: ["PRIMARY KEY (id)"],
  "public, beside a masked one": ["PRIMARY KEY (id)", "UNIQUE (u)"],
  masked: ["PRIMARY KEY (u)"],
  "masked, beside a public one": ["PRIMARY KEY (u)", "UNIQUE (id)"],
  "composite, public first": ["PRIMARY KEY (id, u)"],
  "composite, masked first": ["PRIMARY KEY (u, id)"],
  "unique and masked": ["UNIQUE (u)", "KEY (id)"],
  absent: [],
};
/** No visible row has one of these. Each twin has some of them in hidden rows. */
export const HIDDEN_IDS = [4, 6, 7, 77];

/**
 * A table in both twins, with its rule, as in postgres/tables.ts. `collated(type)` gives a text one of the world's
 * collations. If the world `isOpen`, the rule has only masks.
 */
export function drawTable(
  random,
  name,
  { collated, isOpen },
  { links, incoming } = { links: [], incoming: [] },
  parents = [],
) {
  const isLinked = links.length + incoming.length > 0;
  const hasForeignKey = [...links, ...incoming].some(({ isDeclared }) => isDeclared);
  const engine = !hasForeignKey && random.chance(20) ? "MyISAM" : "InnoDB";
  // Most draws would put it behind the barrier, where no index shows.
  const isReadInPlace = name === "t0" && random.chance(70);
  const isPlain = isReadInPlace || incoming.some(({ isToId }) => isToId) || random.chance(30);
  const key = random.pick(Object.keys(KEYS).slice(0, isPlain ? 2 : undefined));
  // Every unique key must hold the column that partitions go by.
  const splits = ["id", "u"].filter((by) => KEYS[key].every((each) => each.startsWith("KEY") || each.includes(by)));
  const splitBy = engine === "InnoDB" && !hasForeignKey && random.chance(25) ? random.pick([...splits, ""]) : "";

  const gateCount = isLinked && links.length === 0 ? 1 : random.pick(isLinked ? [0, 1] : [0, 1, 1, 1, 1, 2]);
  const gates = random.some(isOpen || isReadInPlace ? [] : GATES, gateCount, gateCount);
  const obstacles = [...gates, ...links];
  const hiddenRows = obstacles.length > 0 ? random.pick([4, 8, 20, 60, 120]) : 0;
  const shownRows = random.chance(15) ? 20 : random.between(4, 10);
  const isShown = shuffled(random, [...Array(shownRows).fill(true), ...Array(hiddenRows).fill(false)]);
  const failed = isShown.map((shown) => (shown ? [] : random.some(obstacles, 1, 2)));
  const passes = (obstacle) => failed.map((each) => !each.includes(obstacle));

  // MyISAM's statistics cannot be copied, so there the twins must come to the same ones.
  const secrets = random.many(1, 2, (at) =>
    secretColumn(random, isShown, `s${at}`, SECRETS, { mayMove: engine === "InnoDB" }),
  );
  const data = [...Object.keys(COLUMNS).slice(0, 3), ...random.some(Object.keys(COLUMNS).slice(3), 0, 2)].map(
    (each) => {
      const { kind, types, ...values } = COLUMNS[each];
      return { ...dataColumn(random, isShown, each, random.pick(types), values), kind, traps: values.hidden[0] };
    },
  );
  const text = collated("varchar(9)");
  const typePairs = (link) => [
    ["int4", "int4"],
    [text, text],
    ...(link.isDeclared
      ? []
      : [
          ["int8", "int4"],
          [text, "varchar(9)"],
        ]),
  ];
  const columns = [
    idColumn(random, isShown),
    uniqueColumn(random, isShown),
    ...data,
    ...gates.map((gate) => ({ ...gateColumn(random, passes(gate), gate), traps: gate.hidden.filter(Boolean) })),
    ...incoming.flatMap((link) => (link.isToId ? [] : keyColumns(random, isShown, link, typePairs(link)))),
    ...links.flatMap((link, at) => referenceColumns(random, passes(link), link, parents[at])),
    ...secrets,
    ...(!isOpen && random.chance(30) ? generatedColumns(random, data[0], engine) : []),
  ].map((column) => ({ ...column, type: collated(column.type) }));

  const owners = (sql) => sql.replaceAll("$T", name).replaceAll("$A", random.pick(OWNER_ALIASES));
  const common = secrets.flatMap((each) =>
    each.common ? [["varchar(20)", each.common.replaceAll("$S", each.name)]] : [],
  );
  const computed = random.many(0, random.pick(isOpen ? [0] : [0, 2]), (at) => {
    const [type, sql] = random.pick([...COMPUTED, ...common]);
    return { name: `k${at}`, kind: type.startsWith("int") ? "int" : "text", sql: owners(sql) };
  });
  const conditions = gates.map(({ filters }) => `(${owners(random.pick(filters))})`);
  const followed = links.map(({ columns, keys, parent }, at) => {
    const pairs = keys.map((each, part) => `${parent}.${each} = ${name}.${columns[part]}`);
    return `EXISTS (SELECT 1 FROM ${parent} WHERE ${pairs.join(" AND ")} AND ${parents[at].filter})`;
  });
  const sealed = !isOpen && random.chance(12);

  const indexable = columns.filter(({ type }) => !/^(json|text)/.test(type)).map((column) => column.name);
  const masked = ["u", "u", ...secrets.map((column) => column.name)];
  const definitions = [
    ...columns.map(({ name, type, as }) => `${name} ${type} ${as ?? (/^(id|u)$/.test(name) ? "NOT NULL" : "")}`),
    ...KEYS[key],
    ...random.many(2, 4, () => `KEY (${drawIndex(random, indexable, random.pick(masked), engine)})`),
    ...incoming.flatMap(({ isDeclared, isToId, keys }) => (isDeclared && !isToId ? `UNIQUE (${keys})` : [])),
    ...links.flatMap(({ isDeclared, columns, parent, keys }) =>
      isDeclared ? `FOREIGN KEY (${columns}) REFERENCES ${parent} (${keys})` : [],
    ),
  ];
  const partitions =
    splitBy && `PARTITION BY ${splitBy === "id" && random.chance(50) ? BY_RANGE : `KEY (${splitBy}) PARTITIONS 3`}`;
  const stored = columns.filter(({ as }) => !as);
  // A sealed table hides the order of insertion too.
  const orders = [[...isShown.keys()], sealed ? shuffled(random, [...isShown.keys()]) : [...isShown.keys()]];
  return {
    name,
    columns,
    computed,
    conditions,
    links,
    filter: [...conditions, ...followed].join(" AND "),
    hasBothKindsOfRow: hiddenRows > 0,
    rows: isShown.map((shown) => ({ isShown: shown, isOwn: true })),
    /** A histogram of a column that a filter reads would only tell how many rows are visible. */
    measured: [
      "id",
      "u",
      ...[...data, ...secrets].flatMap(({ name, type }) => (/^(json|text)/.test(type) ? [] : name)),
    ],
    traits: [engine, `key: ${key}`, splitBy && `partitions by ${splitBy}`, sealed && "sealed"].filter(Boolean),
    rule: {
      public_columns: columns.filter(({ isPublic }) => isPublic).map((column) => column.name),
      masks: Object.fromEntries(columns.flatMap(({ name, mask }) => (mask ? [[name, mask]] : []))),
      computed: Object.fromEntries(computed.map((column) => [column.name, column.sql])),
      sealed: sealed || undefined,
    },
    fill: (side) => [
      `CREATE TABLE ${name} (${definitions.join(", ")}) ENGINE = ${engine} ${partitions}`,
      `INSERT INTO ${name} (${stored.map((column) => column.name)})
        VALUES ${orders[side].map((at) => `(${stored.map(({ sides }) => literal(sides[side][at]))})`)}`,
    ],
  };
}

const BY_RANGE = "RANGE (id) (PARTITION low VALUES LESS THAN (7), PARTITION high VALUES LESS THAN MAXVALUE)";

/** The hidden keys lie among the visible ones, or far to one side, and not alike in the twins. */
function idColumn(random, isShown) {
  const visible = isShown.filter(Boolean).map((_, at) => [1, 2, 3, 5][at] ?? (at - 3) * 10);
  const shown = random.chance(60) ? shuffled(random, visible) : visible;
  const sides = [0, 1].map(() => {
    const [ofShown, near, from] = [[...shown], random.some(HIDDEN_IDS, 0, 4), random.pick([-2001, 101, 1001])];
    return isShown.map((each, at) => String(each ? ofShown.shift() : (near.pop() ?? from + 2 * at)));
  });
  return { ...publicColumn("id", "int8", sides), traps: HIDDEN_IDS };
}

function uniqueColumn(random, isShown) {
  // Their lengths differ, which shows where a join buffer fills up.
  const values = isShown.map((_, at) => `u${100 + at}${"x".repeat(at % 3 ? 0 : 56)}`);
  const [mask, seen] = random.pick([
    ["hide", null],
    ["redact", "***"],
    [{ keep_first: 1 }, "u***"],
  ]);
  const sides = [shuffled(random, values), shuffled(random, values)];
  return {
    name: "u",
    type: "varchar(60)",
    kind: "text",
    mask,
    sides,
    seenAs: "varchar(20)",
    seen: values.map(() => seen),
  };
}

/** The planner may put the public one, and so its indexes, in the place of a caller's `n + 1`. */
function generatedColumns(random, n, engine) {
  const as = (sql) => `AS (${sql}) ${engine === "InnoDB" ? random.pick(["VIRTUAL", "STORED"]) : "STORED"}`;
  const seen = n.seen.map((value) => value && String(Number(value) + 1));
  return [
    { name: "g", type: "int8", kind: "int", as: as("n + 1"), isPublic: true, seen, traps: ["78", "901"] },
    {
      name: "gs",
      type: "varchar(60)",
      kind: "text",
      as: as("reverse(u)"),
      seenAs: "varchar(9)",
      seen: seen.map(() => null),
    },
  ];
}

function drawIndex(random, columns, masked, engine) {
  const common = random.pick(["n", "c", "d"]);
  return random.oneOf(
    () => common,
    () => random.some(columns, 1, 3),
    () => `${masked}, id, n, c, d`,
    () => `${masked}, ${common}`,
    () => `${common}, ${masked} ${engine === "InnoDB" ? random.pick(["", "DESC"]) : ""}`,
  );
}

/** A view that hides the table's hidden rows by its own WHERE, and may be sorted by a masked column. */
export function drawView(random, table) {
  const name = `${table.name}_view`;
  const form = random.pick(["MERGE", "TEMPTABLE", "ordered", "nested"]);
  const order =
    form === "ordered" ? `ORDER BY ${random.pick(["u", "s0"])} ${random.pick(["", "DESC", "LIMIT 999"])}` : "";
  const select = `SELECT * FROM ${table.name} ${table.filter && `WHERE ${withVariables(table.filter)}`} ${order}`;
  const definitions =
    form === "nested"
      ? [`CREATE VIEW ${name}_inner AS ${select}`, `CREATE VIEW ${name} AS SELECT * FROM ${name}_inner`]
      : [`CREATE ${order ? "" : `ALGORITHM = ${form}`} VIEW ${name} AS ${select}`];
  // Rules do not carry over from a table to its views.
  const rule = { ...table.rule, computed: undefined };
  return {
    ...table,
    name,
    computed: [],
    conditions: [],
    links: [],
    filter: "",
    rule,
    traits: [`view: ${form}`],
    fill: () => definitions,
  };
}
