// A summary, for any engine. Its rows are drawn first. Each twin then gets raw rows of its own that come to them:
// other persons, other values, another order, and other groups that are too small to show.

export const SUMMARY = "totals";
export const SUMMED = "summed";
/** In a hundred: the worlds that have one, and the queries in those that may read it. */
export const [WORLDS_WITH_SUMMARY, QUERIES_OF_SUMMARY] = [60, 25];

const GROUPS = { id: [0, 1, 2, 3, 5, null], c: ["a", "b", "A", "1", null] };
const MEASURES = { n: { sum: "x" }, mean: { avg: "x" }, filled: { count: "x" }, lines: { count: "*" } };
const STORED = ["id", "c", "who", "tenant", "x"];
const MANY = 300;

const literal = (value) => (typeof value === "string" ? `'${value}'` : String(value));

/**
 * `traps` has, for `id` and `c`, values on which some queries fail, and for `x` the largest integer.
 * Returns the `rule`, the names of the summary's
 * `columns`, its `rows` as SQL, `fill(side)` for the statements that make a twin's table, the
 * `stored` rows of each twin as SQL, and `traits`.
 */
export function drawSummary(random, traps, { needsPerson = false } = {}) {
  const by = random.pick([["id"], ["id"], ["c"], ["id", "c"], ["c", "id"], []]);
  const measures = random.some(Object.keys(MEASURES), 1, 4);
  const minimum = random.pick([2, 3, 5]);
  const hasPerson = needsPerson || random.chance(60);
  const hasTenants = random.chance(50);
  const traits = new Set(["summary"]);
  const sides = [[], []];
  const add = (side, group, who, x, tenant = 1) => sides[side].push({ id: 9, c: "q", ...group, who, x, tenant });
  const drawGroup = (values) => Object.fromEntries(by.map((name) => [name, random.pick(values[name])]));

  const shown = new Map(
    random.many(1, 8, () => drawGroup(GROUPS)).map((group) => [String(Object.values(group)), group]),
  );
  const rows = [...shown.values()].map((group) => {
    const people = minimum + random.below(3);
    const withValue = random.chance(65) ? random.between(minimum, people) : random.below(minimum);
    // Without `person`, each row is one.
    const repeats = hasPerson && withValue > 0 ? random.pick([0, minimum]) : 0;
    const mean = random.between(0, 2);
    const isShown = withValue >= minimum;
    if (!isShown && withValue > 0)
      traits.add(repeats > 0 ? "summary: few have many values" : "summary: few have a value");
    for (const side of [0, 1]) {
      const first = random.below(50);
      const values = spread(random, withValue + repeats, isShown ? mean : random.below(99));
      for (let at = 0; at < people + repeats; at++)
        add(side, group, first + Math.max(0, at - repeats), values[at] ?? null);
      if (hasTenants) for (let at = random.below(8); at > 0; at--) add(side, group, at, random.below(99), 2);
    }
    const filled = withValue + repeats;
    const figures = { ...(isShown && { n: mean * filled, mean, filled }), lines: people + repeats };
    return { ...group, people, ...figures };
  });

  for (const side of by.length > 0 ? [0, 1] : []) {
    const small = new Map(
      random.many(0, 3, () => drawGroup(traps)).map((group) => [String(Object.values(group)), group]),
    );
    for (const group of small.values()) {
      const people = random.between(1, minimum - 1);
      const count = hasPerson ? random.pick([people, 20]) : people;
      for (let at = 0; at < count; at++) add(side, group, at % people, random.pick([null, 7, traps.x]));
      traits.add(count > people ? "summary: one person with many rows" : "summary: small group");
    }
    // So that the twins' statistics are far apart.
    for (let at = random.chance(30) ? MANY : 0; at > 0; at--) add(side, { id: 1000 + at, c: `q${1000 + at}` }, at, at);
  }

  const isComputed = random.chance(30) && measures.some((name) => name !== "lines");
  const renamed = (measure) => (isComputed && measure.count !== "*" ? { [Object.keys(measure)]: "same" } : measure);
  const rule = {
    from: SUMMED,
    by,
    measures: Object.fromEntries(measures.map((name) => [name, renamed(MEASURES[name])])),
    ...(isComputed && { computed: { same: "CASE WHEN true THEN x END" } }),
    ...(hasPerson && { person: "who" }),
    ...(minimum !== 5 && { min_group: minimum }),
  };
  const indexes = random.many(0, 2, (at) => `CREATE INDEX ${SUMMED}_${at} ON ${SUMMED} (${random.some(STORED, 1, 3)})`);
  const inserts = sides.map((side) =>
    random
      .some(side, side.length, side.length)
      .map((row, at) => `(${at}, ${STORED.map((name) => literal(row[name]))})`),
  );
  const columns = [...by, "people", ...measures];
  return {
    rule,
    hasTenants,
    columns,
    traits,
    rows: rows.map((row) => `(${columns.map((name) => literal(row[name] ?? null))})`),
    stored: inserts,
    fill: (side) => [
      `CREATE TABLE ${SUMMED} (k INTEGER PRIMARY KEY, id INTEGER, c TEXT, who INTEGER, tenant INTEGER, x INTEGER)`,
      `INSERT INTO ${SUMMED} VALUES ${inserts[side]}`,
      ...indexes,
    ],
  };
}

/** `count` whole numbers with that mean. */
function spread(random, count, mean) {
  const values = Array(count).fill(mean);
  for (let at = 1; at < count; at++) {
    const moved = random.between(-40, 40);
    values[at - 1] += moved;
    values[at] -= moved;
  }
  return values;
}

/** Writes it into a policy of `layeredPolicy`, for `role`. Its filter is its own, inherited, or that of a dropped table. */
export function addSummary(random, { rule, hasTenants, traits }, policy, role, from = SUMMED) {
  const line = [];
  for (let name = role ?? "base"; name; name = policy.roles?.[name]?.extends)
    line.unshift(policy.roles?.[name] ?? policy);
  const write = (layer, key, name, value) => Object.assign(layer, { [key]: { ...layer[key], [name]: value } });
  const [oldest, youngest] = [line[0], line.at(-1)];
  const filter = hasTenants ? "tenant = :tenant" : "all";
  const way = line.length > 1 ? random.pick(["own", "narrowed", "dropped table"]) : "own";
  traits.add(`summary: ${hasTenants ? way : "no"} filter`);
  write(way === "own" ? random.pick(line) : oldest, "summaries", SUMMARY, {
    ...rule,
    from,
    rows: way === "own" ? filter : "all",
    ...(way === "narrowed" && { min_group: 99 }),
  });
  if (way === "narrowed") write(youngest, "summaries", SUMMARY, { rows: filter, min_group: rule.min_group ?? 5 });
  if (way !== "dropped table") return;
  write(oldest, "tables", from, { public_columns: [], rows: filter });
  write(youngest, "tables", from, null);
}
