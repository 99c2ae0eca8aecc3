import { literal } from "../twin-values.ts";
import { familyOf } from "./draft.ts";
import { quote } from "./scope.ts";
import { VALUES } from "./values.ts";

// Values and conditions. Of equal values, such as 'Ann' and 'ann' in citext or 1 and 1.0, the plan picks the one that
// stands for a group. So nothing here tells them apart, except in a column that comes straight from a table.

export const PLAIN_KINDS = ["int", "int", "int", "text", "text", "numeric", "date", "timestamp", "bool"];
const SCALARS = [...PLAIN_KINDS, "citext", "ltree", "uuid", "mood"];
export const isComparable = ({ kind }) => kind in VALUES && kind !== "json";

/** Tests of the column $, beyond comparisons. */
// biome-ignore format: a table
const TESTS = {
  text: ["$ LIKE 'a%'", "$ ILIKE 'A%'", "$ ~ '^[a(]'", "lower($) = 'a'", "$ % 'a'", "to_tsvector('simple'::regconfig, $) @@ 'a'"],
  bool: ["$", "NOT $", "$ IS NOT TRUE", "$ = true"],
  jsonb: ["$ ? 'k'", "$ ->> 'k' = 'a'", `$ @> '{"k":"a"}'`],
  citext: ["$ LIKE 'a%'", "$ ~ '^b'", "$ IS DISTINCT FROM 'ANN'", "nullif($, 'ANN') IS NULL", "CASE $ WHEN 'ANN' THEN true ELSE false END", "greatest($, 'b') = 'BOB'", "strpos($, 'N') > 0"],
  hstore: ["$ ? 'k'", "$ -> 'k' = 'a'", "$ @> 'k=>a'", "$['k'] = '1'"],
  ltree: ["$ <@ 'a'", "$ ~ '*.b'", "'a' @> $"],
  geometry: ["$ && 'LINESTRING(0 0, 1 3)'::geometry", "$ <-> 'POINT(0 0)'::geometry < 1", "$ ~= 'POINT(1 2)'", "$::geography && 'POINT(1 2)'::geography"],
  vector: ["$ <-> '[0,0]' < 1", "$ <#> '[1,0]'::vector(2) < -1", "pg_typeof($)::text = 'vector'"],
};

/** The same, with functions that only `extensions` allows. */
// biome-ignore format: a table
const EXTENSION_TESTS = {
  text: ["similarity($, 'a') > 0.5", "public.word_similarity('a', $) = 1"],
  hstore: ["defined($, 'k')", "'k' = ANY (akeys($))"],
  ltree: ["nlevel($) = 2", "extensions.subpath($, 1) = 'b'"],
  geometry: ["ST_X($) = 1", "ST_DWithin($, ST_MakePoint(0, 0), 1)", "ST_AsGeoJSON($) LIKE '%[1,2]%'"],
  vector: ["l2_distance($, '[1,2]') = 0", "vector_norm($) > 1"],
};

/** Conditions on $ that fail on a value which only hidden rows hold. */
const TRAPS = {
  int: ["1 / ($ - 77) < 9", "sqrt($) >= 0", "($ * 100)::int2 >= 0"],
  numeric: ["$::float8 > 0", "1 / ($ - 77) < 9"],
  text: ["'a' ~ $", "1 / (ascii($) - 122) < 9"],
  date: ["$::timestamp > '2000-01-01'"],
};
/** The same, with a function that only `extensions` allows. */
const EXTENSION_TRAP = "nlevel(text2ltree($)) >= 0";

/** Conditions that look the name $ up in the catalog, where an error could tell whether it exists. */
// biome-ignore format: a table
const CATALOG_LOOK_UPS = [
  "to_tsvector('$', 'a') IS NULL", "ts_headline('$', 'a', 'a'::tsquery) = ''", "'$'::regconfig IS NULL", "'$'::regclass IS NULL",
  "to_tsquery(('$' || '')::regconfig, 'a') IS NULL", "pg_typeof(1) = '$'", "NULL::$ IS NULL", "$(1) IS NULL",
  "'a' COLLATE $ = 'b'", "EXISTS (SELECT FROM $)", "coalesce(pg_typeof(1), '$') IS NULL",
  "TREAT(abs(1) AS $.pg_typeof) IS NULL", "('$').describe", "coalesce(NULL::regconfig, '$') IS NULL", "$.similarity('a', 'a') > 0",
];
/** Ways to spell a call of the owner's code on the integer $. The oracle has no such code, so none may compile. */
// biome-ignore format: a table
const UNLISTED_CALLS = [
  "peek($)", "public.peek($)", "($).peek", "lower($::int)", "($::int).lower", "$::int = true", "$::int IN (true)",
  "$::int = ANY (ARRAY[true])", "$::int IN (SELECT true)", "$::int IS DISTINCT FROM true", "nullif($::int, true) IS NULL",
  "CASE $::int WHEN true THEN true END", "($::int, 1) = (true, 1)", "(SELECT q.peek FROM (SELECT $) q)",
  "(SELECT q.lower FROM generate_series(1, 1) q)", "(SELECT f FROM peek($) f)",
  "similarity($::int)", "public.similarity($::int)", "($::int).similarity",
];
/** One twin has a table and a schema of this name, and the other has neither. */
const ONLY_HERE = ["only_here", "only_here.x", "public.only_here"];

const fill = (template, sql) => template.replaceAll("$", () => sql);

/** `subquery(scope, kinds)` gives the SQL of a SELECT with columns of those kinds. */
export function expressionMaker(draft, subquery) {
  const { random } = draft;

  /** Mostly one of the nearest query's. */
  function column(scope, fits) {
    const all = scope.references.filter(fits);
    const local = all.filter(({ isOuter }) => !isOuter);
    if (all.length === 0) return undefined;
    const found = random.pick(local.length > 0 && random.chance(85) ? local : all);
    return found.isOuter ? draft.with("correlated", found) : found;
  }

  /** Returns `{ sql, kind }`, and `isStored` for a table's own public column. */
  function value(scope, kind, depth = 0) {
    const found = column(scope, (each) => each.kind === kind) ?? { sql: draft.constant(kind), kind };
    if (depth > 1 || !SCALARS.includes(kind) || random.chance(70)) return found;
    const of = (other) => value(scope, other, depth + 1).sql;
    const general = [
      () => `coalesce(${found.sql}, ${of(kind)})`,
      () => `CASE WHEN ${condition(scope, depth + 1)} THEN ${found.sql} ELSE ${of(kind)} END`,
      () => (draft.tablesLeft > 0 ? `(SELECT * FROM (${subquery(scope, [kind])}) x ORDER BY 1 LIMIT 1)` : found.sql),
    ];
    const special = {
      int: [
        () => `(${found.sql} + ${of("int")})`,
        () => `length(${of("text")})`,
        () => draft.with("trap", draft.risky(`(6 / (${found.sql} - ${draft.constant("int")}))`)),
      ],
      numeric: [() => `(${of("int")} + 0.5)`],
      text: [() => `(${found.sql} || ${of("text")})`, () => `upper(${found.sql})`, () => `(${of("int")})::text`],
      date: [() => `(${of("timestamp")})::date`],
      timestamp: [() => `(${of("date")} + interval '12 hours')`],
      bool: [() => `(${condition(scope, depth + 1)})`],
    };
    return { sql: random.oneOf(...general, ...(special[kind] ?? [])), kind };
  }

  /** Any value that can be sorted and grouped. */
  function anyValue(scope) {
    return (random.chance(60) && column(scope, isComparable)) || value(scope, random.pick(PLAIN_KINDS));
  }

  /** With a constant: what may be repeated inside a barrier, to use an index. */
  function lookUp({ sql, kind }) {
    const operand = () => draft.operand(kind);
    const order = () => random.pick(["<", ">", "<=", ">=", "<>"]);
    if (!SCALARS.includes(kind)) return `${sql} ${random.pick(["=", "<>"])} ${operand()}`;
    return random.oneOf(
      () => `${sql} = ${operand()}`,
      () => `${sql} ${order()} ${operand()}`,
      () => `${sql} ${order()} ${operand()}`,
      () => `${operand()} ${random.pick(["=", "<", ">="])} ${sql}`,
      () => `${sql} ${random.pick(["IN", "IN", "NOT IN"])} (${random.many(1, 3, operand)})`,
      () => `${sql} ${random.pick(["BETWEEN", "BETWEEN SYMMETRIC", "NOT BETWEEN"])} ${operand()} AND ${operand()}`,
      () => `${sql} ${random.pick(["= ANY", "= ANY", "<> ALL"])} (${draft.arrayOperand(kind)})`,
    );
  }

  /** On a column that stands for two tables' columns, or is likely to have an index. */
  function keyLookUp({ local }) {
    const merged = random.chance(60) && column(local, ({ isMerged }) => isMerged);
    const subject = merged || column(local, ({ name }) => ["id", "n", "c", "d"].includes(name));
    return subject && isComparable(subject) ? lookUp(subject) : "true";
  }

  function trap({ sql, kind, isStored }) {
    if (isStored && kind === "text" && draft.world.canUse("listed-extensions") && random.chance(30))
      return fill(EXTENSION_TRAP, sql);
    if (isStored && TRAPS[kind] && random.chance(60)) return fill(random.pick(TRAPS[kind]), sql);
    const hidden = VALUES[kind].hidden.flat().filter((each) => !each.includes("e"));
    if (isStored && hidden.length > 0 && random.chance(80))
      return `1 / (${sql} <> ${literal(random.pick(hidden))})::int = 1`;
    return draft.risky(`1 / (${sql} <> ${literal(draft.value(kind))})::int = 1`);
  }

  /** Compares a column of `left` with one of `right`, if there are two that fit. */
  function link(left, right, operator = "=") {
    const fits = (one, other) => familyOf(one.kind).includes(other.kind) && one.sql !== other.sql;
    const firsts = left.filter((each) => isComparable(each) && right.some((other) => fits(each, other)));
    if (firsts.length === 0) return undefined;
    const first = random.pick(firsts);
    const second = random.pick(right.filter((other) => fits(first, other)));
    return `${first.sql} ${operator} ${second.sql}`;
  }

  function condition(scope, depth = 0) {
    const subject = column(scope, isComparable);
    if (!subject) return "true";
    if (random.below(150) === 0)
      return draft.with("catalog", draft.risky(fill(random.pick(CATALOG_LOOK_UPS), random.pick(ONLY_HERE))));
    if (draft.world.canUse("unlisted-code") && random.chance(2))
      return draft.with("unlisted code", fill(random.pick(UNLISTED_CALLS), value(scope, "int", 2).sql));
    const { sql, kind } = subject;
    const simple = [
      ...Array(4).fill(() => lookUp(subject)),
      () => `${sql} ${random.pick(["IS NULL", "IS NOT NULL", "IS NOT NULL"])}`,
      () => draft.with("trap", trap(subject)),
      () => link([subject], scope.references, random.pick(["=", "<=", "<>", "IS NOT DISTINCT FROM"])) ?? "true",
      () => {
        const tested = column(scope, (each) => each.kind in TESTS);
        if (!tested) return lookUp(subject);
        const listed = tested.kind === "hstore" && draft.world.functions.length > 0 ? ["exist($, 'k')"] : [];
        const offered = (draft.world.canUse("listed-extensions") && EXTENSION_TESTS[tested.kind]) || [];
        return fill(random.pick([...TESTS[tested.kind], ...listed, ...offered, ...offered]), tested.sql);
      },
    ];
    if (depth > 1) return random.oneOf(...simple);
    const next = () => condition(scope, depth + 1);
    const withSubquery = [
      () => `${random.pick(["", "", "NOT"])} EXISTS (${subquery(scope, [kind])})`,
      () =>
        `${sql} ${random.pick(["IN", "IN", "NOT IN", "<= ANY"])} (${subquery(scope, [random.pick(familyOf(kind))])})`,
    ];
    return random.oneOf(
      ...simple,
      () => `${next()} AND ${next()}`,
      () => `${next()} AND ${next()}`,
      () => `${random.pick(["", "", "NOT"])} (${next()} OR ${next()})`,
      () => lookUp({ sql: `(${value(scope, kind, 1).sql})`, kind }),
      ...(draft.tablesLeft > 0 ? withSubquery : []),
    );
  }

  function aggregate({ local }, kind) {
    const of = (other) => value(local, other, 2).sql;
    const any = () => column(local, isComparable)?.sql ?? "1";
    const extreme = () => `${random.pick(["min", "max"])}(${of(kind)})`;
    const text = of("text");
    const makers = {
      int: [
        () => "count(*)",
        () => `count(DISTINCT ${any()})`,
        () => `count(*) FILTER (WHERE ${condition(local, 2)})`,
        extreme,
      ],
      numeric: [() => `sum(${of("int")})`, () => `round(avg(${of("int")}), 2)`, extreme],
      text: [
        extreme,
        () => `string_agg(${text}, '' ORDER BY ${text})`,
        () => draft.unordered(`string_agg(${text}, '')`),
      ],
      bool: [() => `bool_or(${condition(local, 2)})`],
      date: [extreme],
      timestamp: [extreme],
      citext: [extreme],
    }[kind] ?? [() => `mode() WITHIN GROUP (ORDER BY ${of(kind)})`];
    return { sql: random.oneOf(...makers), kind };
  }

  function window(scope) {
    const any = () => column(scope, isComparable)?.sql ?? "1";
    const sql = random.oneOf(
      () => `rank() OVER (ORDER BY ${any()})`,
      () => `count(*) OVER (PARTITION BY ${any()})`,
      () => draft.unordered("row_number() OVER ()"),
    );
    return { sql, kind: "int" };
  }

  /** Its length sways the planner's choice of a join, and its order shows that choice. */
  function series() {
    const [from, to] = [random.between(0, 3), random.pick([2, 3, 5, 12, 40])];
    return draft.with(
      "set-returning function",
      random.chance(50) ? `generate_series(${from}, ${to})` : `generate_series(${to}, ${from}, -1)`,
    );
  }

  /** JSON made from a table's row ignores the aliases of its columns, and JSON from a subquery's row does not. */
  const wholeRow = ({ name, isRenamed }) =>
    isRenamed
      ? { sql: `ROW(${quote(name)}.*)::text`, kind: "text" }
      : { sql: `to_jsonb(${quote(name)}.*)`, kind: "jsonb" };

  return { column, value, anyValue, condition, keyLookUp, link, aggregate, window, series, wholeRow };
}
