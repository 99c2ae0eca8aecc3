// The columns and values of the links in chains.ts. A key is a number in one of several spellings, so whether two
// keys are equal turns on the affinities and collations of their columns.
import { withoutVariables } from "./owner-sql.ts";

const NUMERALS = [(n) => `${n}`, (n) => `'${n}'`, (n) => `'0${n}'`, (n) => `${n}.0`];
const WORDS = [(n) => `'k${n}'`, (n) => `'K${n}'`, (n) => `'k${n} '`];
const KEY_TYPES = ["INTEGER", "TEXT", "TEXT", "TEXT", "NUMERIC", "REAL", ""];
const HIGHEST_KEY = 60;
/** Few, so that rows share the first part of a composite key. */
const HIGHEST_FIRST_PART = 3;

const numberIn = (literal) => Number(literal.replace(/['k ]/gi, ""));
const mirrored = (number) => HIGHEST_KEY + 1 - number;
const inBothTwins = (spell, number, differ) => [spell(number), spell(differ ? mirrored(number) : number)];

/** The `id` of a table that a link leads to. */
export function drawReferencedId(random) {
  const secret = random.chance(20) ? { isShared: true } : undefined;
  return { name: "id", type: "INTEGER", secret, pair: () => Array(2).fill(random.between(1, HIGHEST_KEY)) };
}

/** What a table needs for its own links and for the incoming ones. `pair` is left out where `drawReferences` fills it. */
export function drawLinkColumns(random, { links, incoming }) {
  const column = (name, { differ, isToId }) => ({
    name,
    type: isToId && random.chance(60) ? "INTEGER" : random.pick(KEY_TYPES),
    collation: random.pick([undefined, "NOCASE", "RTRIM"]),
    secret: differ || random.chance(25) ? { mask: random.pick([undefined, "redact"]), isShared: !differ } : undefined,
  });
  const keyColumns = (link) =>
    link.keys.map((name, at) => {
      const spellings = random.pick([NUMERALS, WORDS]);
      const highest = at < link.keys.length - 1 ? HIGHEST_FIRST_PART : HIGHEST_KEY;
      const pair = () =>
        random.chance(5)
          ? ["NULL", "NULL"]
          : inBothTwins(random.pick(spellings), random.between(1, highest), link.differ);
      const key = { ...column(name, link), pair };
      // Between two INTEGER columns, `via` compares even text as BINARY, so that an index can serve it.
      return key.type === "INTEGER" && spellings === WORDS ? { ...key, collation: undefined } : key;
    });
  return [
    ...incoming.filter(({ isToId }) => !isToId).flatMap(keyColumns),
    ...links.flatMap((link) => link.columns.map((name) => column(name, link))),
  ];
}

export const constraintsOf = ({ links, incoming }) => [
  ...incoming.flatMap(({ isDeclared, keys }) => (isDeclared ? `UNIQUE (${keys})` : [])),
  ...links.flatMap(({ isDeclared, columns, parent, keys }) =>
    isDeclared ? `FOREIGN KEY (${columns}) REFERENCES ${parent} (${keys})` : [],
  ),
];

/** What `via` means, as a foreign key compares: the left side gives the collation, and + takes an affinity away. */
export function linkCondition(child, { columns, keys }, parent) {
  const pairs = keys.map((key, at) => `${parent.name}.${key} = +${child}.${columns[at]}`);
  // Not EXISTS: where SQLite 3.53 turns nested ones into joins, a view can lose rows.
  return `((SELECT 1 FROM ${parent.name} WHERE ${pairs.join(" AND ")} AND ${parent.filter}) IS NOT NULL)`;
}

/**
 * Returns a function that draws one row's references, as a map from each column to its values in the twins. With
 * `mustHide`, one of them leads to no visible row. `database` is the first twin, with the parents filled.
 */
export function referenceMaker(random, { links, parents }, database) {
  const makers = links.map((link, at) => {
    const keysWhere = (test) => {
      const { name, filter } = parents[at];
      const sql = `SELECT ${link.keys.map((key) => `quote(${key}) AS ${key}`)} FROM ${name} WHERE (${withoutVariables(filter)}) ${test}`;
      const rows = database.prepare(sql).all().map(Object.values);
      return rows.filter((row) => row.every((literal) => numberIn(literal) >= 1 && numberIn(literal) <= HIGHEST_KEY));
    };
    const [visible, hidden] = ["IS TRUE", "IS NOT TRUE"].map(keysWhere);
    const taken = new Set(visible.map((row) => String(row.map(numberIn))));
    const surelyHidden = hidden.filter((row) => !taken.has(String(row.map(numberIn))));
    const endingIn = (literal) => [...(random.pick(visible) ?? link.keys.map(() => "1")).slice(0, -1), literal];
    return (mustHide) => {
      const rows = mustHide ? surelyHidden : random.chance(85) ? visible : hidden;
      const row = rows.length > 0 && random.chance(90) ? random.pick(rows) : endingIn(random.pick(["NULL", "99"]));
      return row.map((literal, part) => [link.columns[part], respelt(random, literal, link.differ)]);
    };
  });
  return (mustHide) => {
    const failing = mustHide && random.pick(makers);
    return new Map(makers.flatMap((make) => make(make === failing)));
  };
}

function respelt(random, literal, differ) {
  if (literal === "NULL") return [literal, literal];
  const asStored = (number) => literal.replace(/[1-9]\d*/, number);
  const spell = random.chance(65) ? asStored : random.pick(/k/i.test(literal) ? WORDS : NUMERALS);
  return inBothTwins(spell, numberIn(literal), differ);
}
