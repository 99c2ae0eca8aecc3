import { HIDDEN_TABLES } from "./rows.ts";

/** Words that SQLite gives a meaning when no column has them as its name. */
const SQLITE_WORDS = "true false rowid oid _rowid_ column1 current_date null value key json root sqlite_schema";
/** Words of the SQL that the guard writes, apart from its random names. */
const GUARD_WORDS =
  "main temp nothing_varies text numeric integer binary typeof hex iif length substr instr rtrim date floor atan2";

/**
 * Returns a function that draws a name for an alias or a CTE: one that somebody else's SQL may be using. It favours
 * the owner's SQL behind the relations that the query has `named` so far.
 */
export function nameMaker(random, relations) {
  const ownerWords = new Map(relations.map((relation) => [relation.name, wordsBehind(relation)]));
  const sources = [
    [...ownerWords.values(), HIDDEN_TABLES].flat(),
    relations.flatMap(({ columns, computed }) => [...columns, ...computed].map(({ name }) => name)),
    [...relations.map(({ name }) => name), ...HIDDEN_TABLES],
    SQLITE_WORDS.split(" "),
    GUARD_WORDS.split(" "),
  ];
  return (named) => {
    const near = named.flatMap((name) => ownerWords.get(name) ?? []);
    return random.pick(near.length > 0 && random.chance(50) ? near : random.pick(sources));
  };
}

/** Each as often as it occurs, without strings, functions' names and keywords, which the grammar writes in capitals. */
function wordsBehind({ sql, stored, computed, filter = [] }) {
  const viewBody = stored ? [] : sql[0].replace(/.*? AS /, "");
  const ownerSql = [viewBody, computed.map((column) => column.sql), filter].flat().join(" ");
  return ownerSql.match(/(?<!')\b[a-z]\w*\b(?!\()/g) ?? [];
}

/** In one of SQLite's three ways. Outside double quotes, an unknown name is an error and not a string. */
export function quoted(random, name) {
  const spelt = random.chance(10) ? name.toUpperCase() : name;
  return random.pick([`"${spelt}"`, `\`${spelt}\``, `[${spelt}]`]);
}
