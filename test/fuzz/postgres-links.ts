// The columns of the links in chains.ts, as in postgres-columns.ts. A child's row is given a parent's row that is known
// to be visible or hidden, so no SQL decides what the oracle holds.
import { bijection, kindOf, shuffled } from "./postgres-values.ts";

/** A key's type, and a type that a foreign key may reference it from. */
const TYPE_PAIRS = [
  ["int4", "int4"],
  ["int8", "int4"],
  ["int4", "int8"],
  ["numeric", "int4"],
  ["text", "text"],
  ["text", "varchar(9)"],
  ['text COLLATE "C"', "text"],
  ["varchar(9)", 'text COLLATE "C"'],
  ['text COLLATE "C"', 'text COLLATE "POSIX"'],
  ["citext", "citext"],
];
/** Keys have three digits, so that all take the same room. */
const [LOWEST_KEY, DANGLING_KEY] = [100, 999];
/** Few, so that rows share the first part of a composite key. */
const FIRST_PARTS = 3;

const kindOfKey = (type) => kindOf(type.split(" ")[0]);
const spelt = (type, number) => (/text/.test(kindOfKey(type)) ? `k${number}` : String(number));

function linkColumn(random, name, type, sides, { differ }) {
  const column = { name, type, kind: kindOfKey(type), sides };
  if (!differ && random.chance(70)) return { ...column, isPublic: true, seenAs: type, seen: sides[0] };
  return { ...column, isPublic: false, kind: "other", seenAs: "text", seen: sides[0].map(() => null) };
}

/** A parent's columns for an incoming link. Each has the type to be `referencedAs`. */
export function keyColumns(random, isShown, link, canUse) {
  const rows = [...isShown.keys()];
  const first = shuffled(random, rows);
  const other = bijection(random, [first.filter((_, at) => link.differ || !isShown[at])]);
  const partsOf = (number) =>
    link.keys.length > 1 ? [number % FIRST_PARTS, Math.floor(number / FIRST_PARTS)] : [number];
  return link.keys.map((name, part) => {
    const [type, referencedAs] = random.pick(TYPE_PAIRS.filter(([each]) => canUse(each)));
    const sides = [first, first.map(other)].map((side) =>
      side.map((number) => spelt(type, LOWEST_KEY + partsOf(number)[part])),
    );
    return { ...linkColumn(random, name, type, sides, link), referencedAs };
  });
}

/** A child's columns for a link. `passes` says for each row whether it leads to a visible row of `parent`. */
export function referenceColumns(random, passes, link, parent) {
  const keys = link.keys.map((key) => parent.columns.find(({ name }) => name === key));
  const rowsWhere = (test) => parent.rows.flatMap((row, at) => (test(row) ? at : []));
  // A declared key never leads to a row of an heir.
  const visible = rowsWhere(({ isShown, isOwn }) => isShown && (isOwn || !link.isDeclared));
  const hidden = rowsWhere(({ isShown }) => !isShown);
  const targets = passes.map((each) => random.pick(each || random.chance(25) ? visible : hidden));
  // A row that must not pass, and yet starts from a visible one, gets another last part.
  const endings = passes.map((each, at) =>
    each || hidden.includes(targets[at]) ? undefined : random.pick([null, DANGLING_KEY]),
  );
  const otherHidden = bijection(random, [hidden]);
  return keys.map(({ sides, referencedAs: type = "int8" }, part) => {
    const isUpper = passes.map(() => type === "citext" && random.chance(50));
    const values = sides.map((side, twin) =>
      targets.map((target, at) => {
        const ending = part === keys.length - 1 ? endings[at] : undefined;
        if (ending !== undefined) return ending && spelt(type, ending);
        const value = side[twin === 0 ? target : otherHidden(target)];
        return isUpper[at] ? value.toUpperCase() : value;
      }),
    );
    return linkColumn(random, link.columns[part], type, values, link);
  });
}

/** What `via` means, for the views over the table and for the check that the twins are as they were drawn. */
export function linkCondition(child, { columns, keys, isDeclared }, parent) {
  const pairs = keys.map((key, at) => {
    const { type } = parent.columns.find(({ name }) => name === key);
    return `${parent.name}.${key} ${/COLLATE.*/.exec(type) ?? ""} = ${child}.${columns[at]}`;
  });
  return `EXISTS (SELECT FROM ${isDeclared ? "ONLY " : ""}${parent.name} WHERE ${pairs.join(" AND ")} AND ${parent.filter})`;
}

/** To run once the table is filled: NOT VALID lets its dangling keys stay. */
export const constraintsOf = (random, name, { links, incoming }) => [
  ...incoming.flatMap(({ isDeclared, keys }) => (isDeclared ? `ALTER TABLE ${name} ADD UNIQUE (${keys})` : [])),
  ...links.flatMap(({ isDeclared, columns, parent, keys }) => [
    ...(isDeclared
      ? [`ALTER TABLE ${name} ADD FOREIGN KEY (${columns}) REFERENCES ${parent} (${keys}) NOT VALID`]
      : []),
    ...(random.chance(50) ? [`CREATE INDEX ON ${name} (${columns})`] : []),
  ]),
];
