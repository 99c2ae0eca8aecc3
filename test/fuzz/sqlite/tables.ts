// Draws the tables of a world. Each is a relation: its `name`, the `sql` that creates it, its `columns`, the
// policy's `computed` columns and its `filter`, which is all that its `conditions` and `links` ask. A column without a `secret` is public.
import { constraintsOf, drawLinkColumns, drawReferencedId, linkCondition } from "./links.ts";
import { ownerCondition, ownerValue, shownIf, tenantFilter, withCollationOfItsOwn } from "./owner-sql.ts";
import { publicValue, SECRETS } from "./values.ts";

const TYPES = ["INTEGER", "TEXT", "TEXT", "REAL", "NUMERIC", ""];
/** Names that mean something to SQLite, or to its table-valued functions, where no column has them. */
const AWKWARD = ["rowid", "oid", "value", "column1"];
/** For the owner's conditions to read. They are the same in both twins, public or not. */
const SHARED = [
  { name: "flag", type: "BOOLEAN", values: ["true", "true", "false", "false", "NULL", "2"] },
  { name: "tags", type: "TEXT", values: [`'["me"]'`, `'["a",1]'`, `'["A","me",true]'`, "'[]'", "NULL"] },
];

/**
 * `others` are the earlier tables that have the same rows in both twins. A table of a chain has its `place` in it, and
 * the `parents` that its links lead to.
 */
export function drawTable(random, name, others, place = { links: [], incoming: [] }, parents = []) {
  const { links, incoming } = place;
  const isLinked = links.length + incoming.length > 0;
  const stored = [
    incoming.some(({ isToId }) => isToId) ? drawReferencedId(random) : drawKey(random),
    ...drawLinkColumns(random, place),
    ...random.many(2, 5, (at) => drawColumn(random, at === 1 && random.chance(20) ? random.pick(AWKWARD) : `c${at}`)),
    ...SHARED.flatMap((column) => (random.chance(50) ? drawShared(random, column) : [])),
  ];
  const hasTenants = random.chance(40) || (isLinked && links.length === 0);
  if (hasTenants) stored.push({ name: "tenant", type: "INTEGER", secret: {}, pair: () => [1, 1] });
  const isFullText = random.chance(5) && !isLinked && stored.every(({ name }) => name !== "rowid");
  if (isFullText) for (const column of stored) Object.assign(column, { type: "", collation: undefined });
  const columns = [...stored];
  if (!isFullText && random.chance(30))
    columns.splice(random.between(1, stored.length), 0, drawGenerated(random, stored));

  const condition = () => ownerCondition(random, { name, columns }, others);
  const conditions = [hasTenants && tenantFilter(random, name), random.chance(12) && condition()].filter(Boolean);
  const filters = [...conditions, ...links.map((link, at) => linkCondition(name, link, parents[at]))];
  const computed = columns.flatMap((column) => computedFrom(random, column, condition));
  if (random.chance(30)) computed.push({ name: "k", ...ownerValue(random, { name, columns }, others) });
  const layout = drawLayout(random, columns, stored);
  // Drawn last, so that no key and none of the policy's SQL for this table compares it.
  // Without a rowid, SQLite could not open the table.
  if (!isFullText && !layout([]).includes("WITHOUT ROWID") && random.chance(15)) {
    const foreign = { ...drawColumn(random, "local"), collation: "BINARY", isForeign: true };
    for (const list of [stored, columns]) list.push(foreign);
  }
  const foreign = columns.flatMap(({ isForeign, type }) => (isForeign ? `local ${type} COLLATE "BINARY"` : []));
  return {
    name,
    stored,
    columns,
    computed,
    hasTenants,
    hasTraps: hasTenants || links.length > 0,
    conditions,
    links,
    parents,
    filter: filters.join(" AND ") || undefined,
    size: isLinked ? random.between(15, 30) : random.chance(25) ? 120 : random.between(0, 25),
    sql: isFullText
      ? [`CREATE VIRTUAL TABLE ${name} USING fts5 (${stored.map((column) => column.name)})`]
      : [
          `CREATE TABLE ${name} ${layout(foreign, constraintsOf(place))}`,
          ...random.many(0, 4, (at) => `CREATE INDEX ${name}_i${at} ON ${name} ${drawIndex(random, columns)}`),
        ],
  };
}

function drawKey(random) {
  const isHidden = random.chance(15);
  const pair = () => (isHidden ? [random.below(999), random.below(999)] : Array(2).fill(random.below(400)));
  return { name: "id", type: "INTEGER", secret: isHidden ? {} : undefined, pair };
}

function drawColumn(random, name) {
  const secret = random.chance(45) ? random.pick(SECRETS)(random) : undefined;
  const type = random.pick(secret?.types ?? TYPES);
  const collation = random.chance(25) ? random.pick(["NOCASE", "RTRIM"]) : undefined;
  return { name, type, collation, secret, pair: secret?.pair ?? (() => Array(2).fill(publicValue(random, type))) };
}

function drawShared(random, { name, type, values }) {
  const secret = random.chance(50) ? { isShared: true } : undefined;
  return { name, type, secret, pair: () => Array(2).fill(random.pick(values)) };
}

function drawGenerated(random, stored) {
  const { name, secret } = random.pick(stored);
  const expression = random.pick([
    `lower(${name})`,
    `${name} || 'x'`,
    `length(${name})`,
    `${name} = true`,
    `${name} REGEXP '[a1]'`,
  ]);
  const generated = `AS (${expression}) ${random.pick(["VIRTUAL", "STORED"])}`;
  return { name: "g", type: "", generated, secret: secret && {} };
}

function computedFrom(random, { name, secret }, drawCondition) {
  if (secret?.computed) return { name: `k${name}`, sql: secret.computed(name) };
  if (!secret?.isConditional) return [];
  const condition = drawCondition();
  const shown = withCollationOfItsOwn({ sql: shownIf(random, condition, name) });
  return { name: `k${name}`, ...shown, shows: { column: name, condition } };
}

function drawLayout(random, columns, stored) {
  const keyOf = (most) => random.some(stored, 1, most).map((column) => column.name);
  const [key, suffix] = random.oneOf(
    () => ["", ""],
    () => [", PRIMARY KEY (id)", ""],
    () => [", PRIMARY KEY (id)", ""],
    () => [`, PRIMARY KEY (${[...new Set([...keyOf(1), "id"])]})`, random.pick(["", "WITHOUT ROWID"])],
    () => [", PRIMARY KEY (id)", "WITHOUT ROWID"],
  );
  const unique = random.chance(20) ? `, UNIQUE (${keyOf(3)})` : "";
  const definitions = columns.map(({ name, type, collation, generated }) =>
    [name, type, collation && `COLLATE ${collation}`, generated].filter(Boolean).join(" "),
  );
  return (more, constraints = []) => `(${[...definitions, ...more, ...constraints]}${key}${unique}) ${suffix}`;
}

function drawIndex(random, columns) {
  const [hidden, shown] = [true, false].map((isHidden) => columns.filter(({ secret }) => !!secret === isHidden));
  // What a skip-scan needs.
  if (random.chance(25) && hidden.length > 0 && shown.length > 0)
    return `(${random.pick(hidden).name}, ${random.pick(shown).name})`;
  const keys = random.some(columns, 1, 3).map(({ name }) => {
    if (random.chance(75)) return name;
    return random.pick([
      `${name} DESC`,
      `${name} COLLATE NOCASE`,
      `lower(${name})`,
      `length(${name})`,
      `${name} >= 18`,
      `${name} REGEXP '^a'`,
    ]);
  });
  const condition = () =>
    `${random.pick(columns).name} ${random.pick(["IS NOT NULL", "= 'a'", "= 1", "> 0", ">= 18", "IS TRUE", "REGEXP 'a'"])}`;
  const partial = random.chance(25) ? `WHERE ${random.many(1, 2, condition).join(random.pick([" AND ", " OR "]))}` : "";
  return `(${keys}) ${partial}`;
}
