// A database, and arbitrary rules for it: those of a first role, and those of a role that only narrows another.
import fc from "fast-check";

export const DATABASE = `
  CREATE TABLE teams (id INTEGER PRIMARY KEY, size INTEGER, Name TEXT, city TEXT, town AS (upper(city)));
  CREATE TABLE people (id INTEGER PRIMARY KEY, size INTEGER, team_id INTEGER REFERENCES teams, Email TEXT, city TEXT,
    handle AS (substr(Email, 1, 4)), town AS (upper(city)) STORED, initial AS (substr(town, 1, 3)));
  CREATE TABLE orders (id INTEGER PRIMARY KEY, size INTEGER, person_id INTEGER REFERENCES people,
    team_id INTEGER REFERENCES teams, note TEXT, city TEXT);
  CREATE TEMP TABLE numbers AS WITH RECURSIVE up (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT 40)
    SELECT n, nullif(n % 5, 4) AS size, CASE n % 4 WHEN 0 THEN 'oslo' WHEN 1 THEN 'lima' WHEN 2 THEN 'rome' END AS city FROM up;
  INSERT INTO teams SELECT n, size, 'team ' || n, city FROM numbers WHERE n <= 10;
  INSERT INTO people SELECT n, size, nullif(n * 7 % 12, 0), nullif('p' || n, 'p3') || '@x.org', city FROM numbers WHERE n <= 24;
  INSERT INTO orders SELECT n, size, nullif(n * 5 % 26, 0), n * 3 % 11, 'note ' || n, city FROM numbers`;

/** Parents first, each with its columns and the table that each of its keys leads to. */
const TABLES = {
  teams: { columns: ["id", "size", "Name", "city", "town"], keys: {} },
  people: {
    columns: ["id", "size", "team_id", "Email", "city", "handle", "town", "initial"],
    keys: { team_id: "teams" },
  },
  orders: {
    columns: ["id", "size", "person_id", "team_id", "note", "city"],
    keys: { person_id: "people", team_id: "teams" },
  },
};
export const TABLE_NAMES = Object.keys(TABLES);
/** A computed column that tells which row is which, even where `id` is masked. */
export const ROW_TAG = "row_tag";

/** What each of the masks below may make of a value. */
export function masksOf(value) {
  const text = value === null ? null : String(value);
  return [null, "same", text && "***", text && `${text.length > 2 ? text.slice(0, 2) : ""}***`];
}
const mask = fc.constantFrom("hide", { constant: "same" }, "redact", { keep_first: 2 });

const comparison = fc.constantFrom(
  "size > 0",
  "SIZE <> 2",
  "id % 2 = 0",
  "id > 3",
  "city = 'oslo'",
  "city IS NOT 'lima'",
);
const condition = fc
  .tuple(fc.array(comparison, { minLength: 1, maxLength: 2 }), fc.constantFrom("", "", " -- a remark"))
  .map(([parts, comment]) => parts.join(" OR ") + comment);
const glob = fc.constantFrom("*", "city", "CITY", "*mail*", "t*", "people.*", "*.Size", "?ame", "*_id", "orders.note");
const masksByName = fc.dictionary(glob, mask, { maxKeys: 2, noNullPrototype: true });

const forEachTable = (make) => fc.record(Object.fromEntries(TABLE_NAMES.map((name) => [name, make(TABLES[name])])));

const viaColumns = (keys) => Object.keys(keys).map((_, at) => fc.subarray(Object.keys(keys), { minLength: at + 1 }));

/** Wishes, since what a role may ask for depends on what its parent shows. */
const wishesFor = ({ columns, keys }) => ({
  masks: fc.dictionary(fc.constantFrom(...columns), mask, { maxKeys: 2 }),
  rows: fc.oneof(fc.constantFrom(undefined, "all"), condition, condition, ...viaColumns(keys)),
  isUpperCase: fc.boolean(),
});

export const firstWishes = fc.record({
  masksByName,
  tables: forEachTable((table) =>
    fc.record({
      ...wishesFor(table),
      shown: fc.oneof(fc.constant("all"), fc.subarray(table.columns)),
      allowed: fc.constantFrom([], "all"),
    }),
  ),
});

export const narrowingWishes = fc.record({
  masksByName,
  tables: forEachTable((table) =>
    fc.record({ ...wishesFor(table), isDropped: fc.nat(5).map((number) => number === 3) }),
  ),
});

/** Writes the roles of one line, each after the one that it extends, and keeps those wishes that make a sound policy. */
export class RoleWriter {
  #listed = new Set(TABLE_NAMES);
  #filtered = new Set();
  #followed = new Set();

  first({ masksByName, tables }) {
    const rules = Object.entries(tables).map(([name, { shown, allowed, ...wishes }]) => {
      const [written, rule] = this.#entry(name, wishes, () => true);
      const public_columns = shown === "all" ? shown : shown.filter((column) => !wishes.masks[column]);
      return [written, { ...rule, public_columns, allow_sensitive: allowed, computed: { [ROW_TAG]: "id" } }];
    });
    return { mask_by_name: masksByName, tables: Object.fromEntries(rules) };
  }

  /** `isPublic(table, column)` says whether the parent shows a column as it is. */
  narrowing({ masksByName, tables }, isPublic) {
    const rules = [...this.#listed].map((name) => {
      if (!tables[name].isDropped || this.#followed.has(name) || this.#listed.size === 1) {
        return this.#entry(name, tables[name], (column) => isPublic(name, column));
      }
      for (const set of [this.#listed, this.#filtered]) set.delete(name);
      return [spelt(name, tables[name]), null];
    });
    return { mask_by_name: masksByName, tables: Object.fromEntries(rules) };
  }

  #entry(name, wishes, mayMask) {
    const masks = Object.entries(wishes.masks).filter(([column]) => mayMask(column));
    const rows = Array.isArray(wishes.rows) ? this.#via(name, wishes) : wishes.rows;
    if (rows && rows !== "all") this.#filtered.add(name);
    const written = masks.map(([column, kind]) => [spelt(column, wishes), kind]);
    return [spelt(name, wishes), { masks: Object.fromEntries(written), rows }];
  }

  #via(name, wishes) {
    const { keys } = TABLES[name];
    const columns = wishes.rows.filter((column) => this.#filtered.has(keys[column]));
    for (const column of columns) this.#followed.add(keys[column]);
    return columns.length > 0 ? { via: columns.map((column) => spelt(column, wishes)) } : undefined;
  }
}

const spelt = (name, { isUpperCase }) => (isUpperCase ? name.toUpperCase() : name);
