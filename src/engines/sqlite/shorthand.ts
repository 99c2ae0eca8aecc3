import type { Shorthand } from "../../sql/dialect.ts";

/** The keywords that SQLite does not take for a name everywhere in a SELECT. */
const RESERVED = new Set(
  `add all alter and as autoincrement between case cast check collate commit constraint create cross current_date
  current_time current_timestamp default deferrable delete distinct drop else escape except exists false filter foreign
  from full group having in index indexed inner insert intersect into is isnull join left limit natural not nothing
  notnull null on or order outer over primary raise recursive references returning right select set table then to
  transaction true union unique update using values when where window with`.split(/\s+/),
);

function shortName(name: string): string {
  const isPlain = /^[A-Za-z_]\w*$/.test(name) && !RESERVED.has(name.toLowerCase());
  return isPlain ? name : `"${name.replaceAll('"', '""')}"`;
}

export const SHORTHAND: Shorthand = { name: shortName, table: shortName, type: (type) => type };
