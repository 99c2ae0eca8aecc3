// A database, and pairs of roles for it that are one or two edits apart.
import fc from "fast-check";

/** Short, long, empty and missing values, some that differ only in case, and some that no mask can read. */
const VALUES = {
  contact: ["ada@x.org", "Ada@x.org", "bo@x.org", "bo@y.org", "abc", "abd", "xbc", "ab", "", null, "call 555 123 4567"],
  day: ["2020-01-01", "2020-01-02", "2020-02-01", "2021-01-01", "2021-06-30", "unknown", null],
  details: ['{"a":1,"b":{"c":1,"d":1}}', '{"a":1,"b":{"c":1,"d":2}}', '{"a":2,"b":{"c":2}}', '{"a":1}', "[]", null],
};
const literal = (value) => (value === null ? "NULL" : `'${value}'`);
const rowsOf = (count, parents) =>
  Array.from({ length: count }, (_, n) => {
    const texts = Object.values(VALUES).map((values) => literal(values[n % values.length]));
    return `(${[n, n % parents, n % 4, (n * 7) % 61, ...texts]})`;
  }).join();
const COLUMNS = "size INTEGER, amount INTEGER, contact TEXT, day TEXT, details TEXT";

export const DATABASE = `
  CREATE TABLE people (id INTEGER PRIMARY KEY, owner INTEGER, ${COLUMNS});
  CREATE TABLE notes (id INTEGER PRIMARY KEY, owner INTEGER REFERENCES people (id), ${COLUMNS});
  INSERT INTO people VALUES ${rowsOf(44, 5)};
  INSERT INTO notes VALUES ${rowsOf(66, 44)};`;

const COMMON = ["public", "hide", "redact", "pseudonym", { constant: "0" }];
const SHOWN = {
  contact: [
    // Often, since it takes three of these to make a new join.
    ...Array(4).fill(["public", "pseudonym"]).flat(),
    ...[{ pseudonym: "folded" }, "email_domain", "scrub"],
    ...[1, 2, 3].flatMap((length) => [{ keep_first: length }, { keep_last: length }]),
  ],
  amount: [2, 4, 5, 10, 2.5].map((bucket) => ({ bucket })),
  day: ["year", "month", "day"].map((date) => ({ date })),
  details: [["a"], ["b"], ["a", "b.c"], ["b.c"], ["b.d"]].map((json_keys) => ({ json_keys })),
};

const TERMS = [
  "size > 0",
  "SIZE  >  0",
  "size > 1",
  "NOT size = 2",
  "size IN (1, 2)",
  "size IN (1, 2, 3)",
  "size NOT IN (1, 2)",
  "size NOT IN (1)",
  "size = 1",
  "owner = :me",
  "contact = 'abc'",
  "contact = 'ABC'",
  "amount BETWEEN 9 AND 40",
  "CASE WHEN size = 1 AND amount > 9 THEN 0 ELSE 1 END = 1",
  "NOT (size = 1 AND amount > 9)",
  "NOT (size = 1)",
  "id IN (SELECT owner FROM notes WHERE size = 1)",
  "id IN (SELECT owner FROM notes WHERE size = 1 AND amount > 30)",
  "id NOT IN (SELECT owner FROM notes WHERE size = 1)",
  "id NOT IN (SELECT owner FROM notes WHERE size = 1 AND amount > 30)",
];

const to = (...values) => fc.constantFrom(...values).map((value) => () => value);
const joined = fc.tuple(fc.constantFrom(...TERMS), fc.nat(4)).map(([term, way]) => (old) => {
  if (old === undefined) return term;
  return [`${old} AND ${term}`, `(${old}) AND ${term}`, `${term} OR ${old}`, `${term} and (${old})`, term][way];
});

/** For each setting of a role, ways to make a new value of the old one. */
const EDITS = {
  ...Object.fromEntries(
    ["people", "notes"].flatMap((table) => [
      ...Object.entries(SHOWN).map(([column, own]) => [`${table}.${column}`, to(...COMMON, ...own, ...own)]),
      [`${table}.rows`, fc.oneof(joined, joined, joined, to(undefined))],
      [`${table}.computed`, to(undefined, "size", "SIZE ", "size % 2", "amount")],
    ]),
  ),
  hasNotes: to(true, true, true, false),
  via: to(true, false),
  by: to(["size"], ["owner"], ["size", "owner"], []),
  measures: to({ m: { sum: "amount" } }, { m: { avg: "amount" } }, { m: { sum: "amount" }, n: { count: "contact" } }),
  min_group: to(2, 3, 9),
  hasSummary: to(true, false),
};
const OFTEN = ["people.rows", "notes.rows", "people.contact", "notes.contact"];

const edit = fc
  .constantFrom(...Object.keys(EDITS), ...OFTEN, ...OFTEN)
  .chain((key) => EDITS[key].map((change) => (settings) => ({ ...settings, [key]: change(settings[key]) })));

function toRole(settings) {
  const table = (name, via) => {
    const shown = Object.keys(SHOWN).map((column) => [column, settings[`${name}.${column}`]]);
    const [where, extra] = [settings[`${name}.rows`], settings[`${name}.computed`]];
    return {
      public_columns: ["id", ...shown.flatMap(([column, how]) => (how === "public" ? column : []))],
      allow_sensitive: "all",
      masks: Object.fromEntries(shown.filter(([, how]) => how !== "public")),
      computed: extra && { extra },
      rows: via ? { via: "owner", where } : where,
    };
  };
  const { by, measures, min_group } = settings;
  return {
    tables: {
      people: table("people"),
      notes: settings.hasNotes ? table("notes", settings.via && settings["people.rows"]) : undefined,
    },
    summaries: settings.hasSummary ? { totals: { from: "people", by, measures, min_group } } : undefined,
  };
}

export const rolePair = fc
  .tuple(fc.record(EDITS), fc.array(edit, { maxLength: 4 }), fc.array(edit, { minLength: 1, maxLength: 2 }))
  .map(([first, earlier, later]) => {
    const apply = (edits, start) => edits.reduce((settings, each) => each(settings), start);
    const old = apply(earlier, Object.fromEntries(Object.entries(first).map(([key, make]) => [key, make()])));
    return [toRole(old), toRole(apply(later, old))];
  });
