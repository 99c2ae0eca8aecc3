// The owner's SQL, for filters, computed columns and views. It reads only what both twins share, and cannot fail: the
// promise leaves out what the owner's own SQL discloses.

export const VARIABLES = { tenant: "1", who: "me" };

/** The same SQL, as the owner would type it into SQLite's shell. */
export const withoutVariables = (sql) => sql.replaceAll(":tenant", "1").replaceAll(":who", "'me'");

const ALIASES = ["r", "j", "s", "e"];

/** Passes the rows whose `tenant` is 1. */
export function tenantFilter(random, table) {
  const alias = random.pick(ALIASES);
  return random.pick([
    ...Array(3).fill("tenant = :tenant"),
    `(tenant = :tenant) ${random.pick(["IS TRUE", "IS NOT FALSE", "= true", "<> false"])}`,
    ":tenant = tenant",
    "tenant < 2",
    "tenant BETWEEN 0 AND :tenant",
    "tenant IN (SELECT tenant FROM grants WHERE who = :who)",
    `EXISTS (SELECT 1 FROM grants ${alias} WHERE ${alias}.who = :who AND ${alias}.tenant = ${table}.tenant)`,
    `EXISTS (SELECT true FROM json_each(json_array(tenant)) ${alias} WHERE ${alias}.value = :tenant)`,
    `tenant IN (SELECT value FROM grants, json_each(json_array(grants.tenant)) WHERE upper(who) = :who COLLATE NOCASE)`,
  ]);
}

export const sharedNames = ({ columns }) =>
  columns.flatMap(({ name, secret, isForeign }) => (!isForeign && (!secret || secret.isShared) ? name : []));

/** A condition on a row of `relation`. Its subqueries may read `others`, which have the same rows in both twins. */
export function ownerCondition(random, relation, others, depth = 0) {
  const names = sharedNames(relation);
  const truth = () => random.pick(["true", "false"]);
  if (names.length === 0) return truth();
  const name = names.includes("flag") && random.chance(50) ? "flag" : random.pick(names);
  if (random.chance(25)) return subqueryCondition(random, relation, name, others);

  const column = random.pick([name, name, `"${name}"`, `${relation.name}.${name}`]);
  const inner = () => (depth > 1 ? truth() : ownerCondition(random, relation, others, depth + 1));
  return random.oneOf(
    () => `${column} ${random.pick(["=", "<>", ">"])} ${truth()}`,
    () => `${column} ${random.pick(["IS", "IS NOT"])} ${truth()}`,
    () => `coalesce(${column}, ${truth()})`,
    () => `iif(${column} > 1, ${truth()}, ${column} IN (${truth()}, 'a'))`,
    () => `${column} COLLATE ${random.pick(["NOCASE", "RTRIM", "BINARY"])} ${random.pick(["<>", "<", ">="])} 'a'`,
    () => `${column} ${random.pick(["> 0", "> 'a'", "IS NOT NULL", "<> 'A'", "NOT LIKE 'a%'", "REGEXP '^[a1]'"])}`,
    () => `NOT (${inner()})`,
    () => `(${inner()} ${random.pick(["AND", "OR", "OR"])} ${inner()})`,
  );
}

function subqueryCondition(random, relation, name, others) {
  const alias = random.pick(ALIASES);
  const column = `${relation.name}.${name}`;
  const list = sharedNames(relation).includes("tags") ? "tags" : `json_array(quote(${column}), 'a')`;
  const elements = `${random.pick(["json_each", "json_tree"])}(${list}) ${random.pick(["", "AS"])} ${alias}`;
  const other = random.pick(others.filter((each) => sharedNames(each).length > 0).concat({ name: "allowed" }));
  const theirs = other.columns ? random.pick(sharedNames(other)) : "item";
  return random.oneOf(
    () => `EXISTS (SELECT 1 FROM ${elements} WHERE ${alias}.value = ${random.pick(["'me'", "true", column])})`,
    () => `'A' COLLATE NOCASE IN (SELECT atom FROM ${elements})`,
    () => `${column} ${random.pick(["IN", "NOT IN"])} allowed`,
    () => `${column} IN (SELECT ${theirs} FROM ${other.name})`,
    () => `EXISTS (SELECT 1 FROM ${other.name} ${alias} WHERE ${alias}.${theirs} = ${column})`,
    () => `(SELECT count(*) FROM ${other.name} ${alias} WHERE ${alias}.${theirs} IS TRUE AND ${column} > false) > 1`,
    () => `(WITH ${alias} AS (SELECT ${column} AS kept) SELECT kept IS NOT FALSE FROM ${alias})`,
  );
}

/** Gives `column` in the rows that meet `condition`, and in no others. */
export function shownIf(random, condition, column) {
  return random.pick([
    `CASE WHEN ${condition} THEN ${column} END`,
    `iif(${condition}, ${column}, 'withheld')`,
    `CASE WHEN (${condition}) IS NOT TRUE THEN NULL ELSE ${column} END`,
    `CASE (${condition}) IS TRUE WHEN true THEN ${column} ELSE false END`,
  ]);
}

/**
 * An expression over shared columns, with the `type` and `collation` that SQLite's rules give it as a view's column.
 * Without a `type` it has no affinity.
 */
export function ownerValue(random, relation, others) {
  const shown = relation.columns.filter(({ secret, isForeign }) => !secret && !isForeign);
  const condition = () => ({ sql: `(${ownerCondition(random, relation, others)}) IS TRUE` });
  if (shown.length === 0) return { sql: "true" };
  const { name, type, collation } = random.pick(shown);
  const chosen = random.pick(["NOCASE", "RTRIM", "BINARY"]);
  return random.oneOf(
    () => withCollationOfItsOwn(condition()),
    () => withCollationOfItsOwn(condition()),
    () => ({ sql: name, type, collation }),
    () => ({ sql: `${name} COLLATE ${chosen}`, type, collation: chosen }),
    () => ({ sql: `CAST(${name} AS TEXT)`, type: "TEXT", collation }),
    () => ({ sql: `coalesce(${name}, false)` }),
    () => ({ sql: `(SELECT count(*) FROM allowed WHERE item <= ${relation.name}.${name})` }),
  );
}

/** A COLLATE anywhere inside an expression may become the collation of the whole, so the whole then names one. */
export function withCollationOfItsOwn({ sql }) {
  return sql.includes("COLLATE") ? { sql: `(${sql}) COLLATE NOCASE`, collation: "NOCASE" } : { sql };
}
