import { scanSync } from "libpg-query";
import type { Shorthand } from "../../sql/dialect.ts";
import { type PolicyNames, quoteName } from "./names.ts";

/** The scanner's kinds of keyword above this one are reserved in some places. */
const UNRESERVED_KEYWORD = 1;

/** PostgreSQL's own other names for the types that it spells at length. */
const ALIASES: readonly (readonly [RegExp, string])[] = [
  [/^integer(?=$|\[)/, "int"],
  [/^boolean(?=$|\[)/, "bool"],
  [/^double precision/, "float8"],
  [/^character varying/, "varchar"],
  [/^character(?=\()/, "char"],
  [/^(time(?:stamp)?)(\(\d+\))? with time zone/, "$1tz$2"],
  [/^(time(?:stamp)?)(\(\d+\))? without time zone/, "$1$2"],
];

/** Quotes what `quote_ident` would. */
export function shortName(name: string): string {
  const isPlain = /^[a-z_][a-z0-9_]*$/.test(name) && (scanSync(name).tokens[0]?.keywordKind ?? 0) <= UNRESERVED_KEYWORD;
  return isPlain ? name : quoteName(name);
}

export function shorthandOf(names: PolicyNames): Shorthand {
  return {
    name: shortName,
    table(policyName) {
      const { schema, name } = names.partsOf(policyName);
      return schema === undefined ? shortName(name) : `${shortName(schema)}.${shortName(name)}`;
    },
    type: (type) => ALIASES.reduce((short, [long, alias]) => short.replace(long, alias), type),
  };
}
