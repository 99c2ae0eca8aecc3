import { keyColumns, referenceColumns } from "../link-columns.ts";
import { dataColumn, gateColumn, publicColumn, secretColumn } from "../twin-columns.ts";
import { kindOf, shuffled } from "../twin-values.ts";
import { COLUMNS, COMPUTED, GATES, KINDS, OWNER_ALIASES, SECRETS, selectOf, withVariables } from "./values.ts";

const KEY_TYPES = [
  ["int4", "int4"],
  ["int8", "int4"],
  ["varchar(9)", "varchar"],
];

/** A table in both twins, with its rule, as in mysql/tables.ts. If the world `isOpen`, the rule has only masks. */
export function drawTable(random, name, { isOpen }, { links, incoming } = { links: [], incoming: [] }, parents = []) {
  const isLinked = links.length + incoming.length > 0;
  // The first table is the one that the barrier alone protects. Most draws would have it sorted as well.
  const isPlain = name === "t0" && !isOpen;
  const gateCount =
    isPlain || (isLinked && links.length === 0) ? 1 : random.pick(isLinked ? [0, 1] : [0, 1, 1, 1, 1, 2]);
  const allowed = GATES.filter((gate) => !isOpen && !(isPlain && gate.name === "team"));
  const gates = random.some(allowed, gateCount, gateCount);
  const obstacles = [...gates, ...links];
  const hiddenRows = obstacles.length > 0 ? random.pick([4, 8, 20]) : 0;
  const shownRows = !isLinked && !isPlain && hiddenRows > 0 && random.chance(10) ? 0 : random.between(4, 10);
  const isShown = shuffled(random, [...Array(shownRows).fill(true), ...Array(hiddenRows).fill(false)]);
  const failed = isShown.map((shown) => (shown ? [] : random.some(obstacles, 1, 2)));
  const passes = (obstacle) => failed.map((each) => !each.includes(obstacle));

  const names = Object.keys(COLUMNS);
  const data = [...names.slice(0, 3), ...random.some(names.slice(3), 2, 4)].map((each) => {
    const [kind, ...types] = COLUMNS[each];
    const { shown, hidden } = KINDS[kind];
    // Few values, for few partitions.
    const values = { shown: random.some(shown, 3, 5), hidden: [hidden] };
    return { ...dataColumn(random, isShown, each, random.pick(types), values, true), kind };
  });
  const secrets = random.many(1, 3, (at) =>
    secretColumn(random, isShown, `s${at}`, SECRETS, { mayMove: true, isUneven: true }),
  );
  const gateColumns = gates.map((gate) => gateColumn(random, passes(gate), gate));
  const unordered = [
    idColumn(random, isShown),
    ...data,
    // A hidden column keeps its type.
    ...[
      ...gateColumns,
      ...incoming.flatMap((link) => (link.isToId ? [] : keyColumns(random, isShown, link, KEY_TYPES))),
      ...links.flatMap((link, at) => referenceColumns(random, passes(link), link, parents[at])),
    ].map((column) => ({ ...column, seenAs: column.type })),
    ...secrets,
  ];

  const days = data.filter(({ kind }) => kind === "day");
  const splits = [
    ...data.slice(0, 3),
    ...data,
    ...days,
    ...days,
    ...days,
    ...(isPlain ? [] : [...gateColumns, ...secrets, ...secrets]),
  ];
  const kept = keptRows(random, isShown);
  const possible = splits.filter(canNamePartitions);
  const uneven = possible.filter((column) => tellingValues(column, kept).length > 0);
  const split = random.pick(uneven.length > 0 && random.chance(isPlain ? 100 : 50) ? uneven : possible);
  const splitBy = random.chance(isPlain ? 75 : 50) ? split.name : undefined;
  const buckets = ["id", "n", ...(isPlain ? [] : ["s0"])].filter((each) => each !== splitBy);
  const bucketBy = random.chance(splitBy ? 5 : 25) ? random.pick(buckets) : undefined;
  const isBucketable = !unordered.find((column) => column.name === bucketBy)?.type.startsWith("timestamp");
  const layout = [
    ...(splitBy ? [["partitioned", splitBy, ""]] : []),
    ...(bucketBy && isBucketable ? [["bucketed", bucketBy, ", bucket_count = 2"]] : []),
  ];
  const isPublic = (by) => unordered.find((column) => column.name === by).isPublic;
  // Hive wants the partition's column last.
  const columns = unordered.toSorted((one, other) => (one.name === splitBy) - (other.name === splitBy));

  const owners = (sql) => sql.replaceAll("$T", name).replaceAll("$A", random.pick(OWNER_ALIASES));
  const common = secrets.flatMap((each) => (each.common ? [["varchar", each.common.replaceAll("$S", each.name)]] : []));
  const computed = random.many(0, isOpen ? 0 : random.pick([0, 2]), (at) => {
    const [type, sql] = random.pick([...COMPUTED.slice(isPlain ? 1 : 0), ...common]);
    return { name: `k${at}`, type, kind: kindOf(type), sql: owners(sql) };
  });
  const conditions = gates.map(({ filters }) => `(${owners(random.pick(filters))})`);
  const followed = links.map(
    ({ columns, keys, parent }, at) =>
      `${name}.${columns} IN (SELECT ${keys} FROM ${parent} WHERE ${parents[at].filter})`,
  );
  const sealed = !isOpen && !isPlain && random.chance(20);

  // A sealed table hides the order of insertion too.
  if (sealed) kept[1] = shuffled(random, kept[1]);
  const properties = layout.map(([how, by, more]) => `${how}_by = ARRAY['${by}']${more}`);
  return {
    name,
    columns: columns.map((column) => ({
      ...column,
      isPartition: column.name === splitBy,
      telling: tellingValues(column, kept),
    })),
    computed,
    conditions,
    links,
    filter: [...conditions, ...followed].join(" AND "),
    hasBothKindsOfRow: hiddenRows > 0,
    rows: isShown.map((shown) => ({ isShown: shown, isOwn: true })),
    /** Files are read in any order, but one file is not, and these tables are sorted. */
    hasOneOrder: sealed || layout.length === 0 || layout.some(([, by]) => !isPublic(by)),
    traits: [
      ...layout.map(([how, by]) => `${how} by a ${isPublic(by) ? "public" : "masked"} column`),
      ...secrets.map(({ mask }) => `mask: ${typeof mask === "string" ? mask : Object.entries(mask)[0].join(" ")}`),
      sealed && "sealed",
      computed.length > 0 && "computed column",
      shownRows === 0 && "no visible row",
      hiddenRows > 0 && kept.some((rows) => rows.length === shownRows) && "hidden rows in one twin only",
    ].filter(Boolean),
    rule: {
      public_columns: columns.filter((column) => column.isPublic).map((column) => column.name),
      masks: Object.fromEntries(columns.flatMap(({ name, mask }) => (mask ? [[name, mask]] : []))),
      computed: Object.fromEntries(computed.map((column) => [column.name, column.sql])),
      sealed: sealed || undefined,
    },
    fill(side) {
      const rows = kept[side].map((at) => columns.map(({ sides }) => sides[side][at]));
      return [
        `CREATE TABLE ${name} ${properties.length > 0 ? `WITH (${properties})` : ""} AS ${selectOf(columns, rows)}`,
      ];
    },
  };
}

const canNamePartitions = ({ type, sides }) =>
  !/^(array|map|row|varbinary)/.test(type) && sides.flat().every((value) => /^[ -~]*$/.test(value));

/** The rows that each twin stores. One may lack any of the hidden ones, so sizes and statistics differ too. */
function keptRows(random, isShown) {
  return shuffled(random, [100, random.pick([0, 0, 30, 100])]).map((percent) =>
    [...isShown.keys()].filter((at) => isShown[at] || random.chance(percent)),
  );
}

/** The hidden values that one twin has and the other lacks. */
function tellingValues({ kind, sides }, kept) {
  const has = (side, value) => kept[side].some((at) => sides[side][at] === value);
  return (KINDS[kind]?.hidden ?? []).filter((value) => has(0, value) !== has(1, value));
}

function idColumn(random, isShown) {
  const visible = isShown.filter(Boolean).map((_, at) => [1, 2, 3, 5][at] ?? (at - 3) * 10);
  const shown = random.chance(60) ? shuffled(random, visible) : visible;
  const sides = [0, 1].map(() => {
    const [ofShown, near, from] = [[...shown], random.some(KINDS.int.hidden, 0, 3), random.pick([-2001, 1001])];
    return isShown.map((each, at) => String(each ? ofShown.shift() : (near.pop() ?? from + 2 * at)));
  });
  return publicColumn("id", "int8", sides);
}

/** A view that hides the table's hidden rows by its own WHERE or leaves that to the policy, and may sort by a masked column. */
export function drawView(random, table) {
  const name = `${table.name}_view`;
  const form = random.pick([
    "plain",
    "ordered",
    "nested",
    table.links.length === 0 ? "filtered by the policy" : "plain",
  ]);
  const isFiltered = form === "filtered by the policy";
  const conditions = isFiltered ? table.conditions.map((sql) => sql.replaceAll(`${table.name}.`, `${name}.`)) : [];
  const where = table.filter && !isFiltered ? `WHERE ${withVariables(table.filter)}` : "";
  const select = `SELECT * FROM ${table.name} ${where} ${form === "ordered" ? "ORDER BY s0 LIMIT 999" : ""}`;
  const definitions =
    form === "nested"
      ? [`CREATE VIEW ${name}_inner AS ${select}`, `CREATE VIEW ${name} AS SELECT * FROM ${name}_inner`]
      : [`CREATE VIEW ${name} AS ${select}`];
  return {
    ...table,
    name,
    computed: [],
    conditions,
    links: [],
    filter: conditions.join(" AND "),
    // Rules do not carry over from a table to its views.
    rule: { ...table.rule, computed: undefined },
    hasOneOrder: true,
    traits: [`view: ${form}`],
    fill: () => definitions,
  };
}
