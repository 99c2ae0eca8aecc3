import { loadModule, type ScanToken } from "libpg-query";
import type { Dialect, KeyEnd } from "../../sql/dialect.ts";
import { integerText } from "../../sql/integer-text.ts";
import type { Token } from "../../sql/tokens.ts";
import { ALLOWED_FUNCTIONS } from "./guard/allowed-names.ts";
import { looksLikeCatalog, PolicyNames, quoteName } from "./names.ts";
import { shorthandOf } from "./shorthand.ts";
import { isComment, SqlText } from "./sql-text.ts";

export const GUIDANCE =
  "The dialect is PostgreSQL: text goes in single quotes, names with capitals or odd characters go in double " +
  "quotes, and parameters are ? or $1.";

/** Its scanner works once `loadDialect` has been awaited. */
export function postgresDialect(names = new PolicyNames()): Dialect {
  return {
    name: "postgresql",
    guidance: GUIDANCE,
    key: (stored) => stored,
    spellings: (written) => names.spellings(written),
    isCatalog: looksLikeCatalog,
    shorthand: shorthandOf(names),
    quoteName,
    sqlNameOf: (relation) => names.toSql(relation),
    referenceSql,
    storedText,
    textType: "text",
    jsonType: (stored) => (stored === "json" ? "json" : "jsonb"),
    tokenize,
    functions: ALLOWED_FUNCTIONS,
    placeholder: (number) => ` $${number} `,
  };
}

/** Left alone where the two agree, so that an index can serve it, and where the types cannot be compared at all. */
function referenceSql({ name, comparedAs }: KeyEnd, key: KeyEnd): string {
  return quoteName(name) + (comparedAs && key.comparedAs && comparedAs !== key.comparedAs ? key.comparedAs : "");
}

const storedText: Dialect["storedText"] = (typed, { baseType, affinity }) => {
  if (affinity === "INTEGER" || baseType === "numeric") return integerText(typed);
  // A cast to text drops the padding.
  if (baseType === "bpchar") return typed.replace(/(?<! ) +$/, "");
  // And adds the length of a whole address.
  if (baseType === "inet")
    return typed.toLowerCase() + (typed.includes("/") ? "" : typed.includes(":") ? "/128" : "/32");
  if (baseType !== "uuid") return typed;
  const digits = typed.replaceAll(/^\{|\}$|-/g, "").toLowerCase();
  return /^[0-9a-f]{32}$/.test(digits) ? digits.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-") : typed;
};

export async function loadDialect(): Promise<Dialect> {
  await loadModule();
  return postgresDialect();
}

/** PostgreSQL's own scanner, with each `:name` as one token. Text that it cannot scan counts as one string. */
export function tokenize(sql: string): Token[] {
  let scanned: SqlText;
  try {
    scanned = new SqlText(sql);
  } catch {
    return [{ kind: "string", text: sql, start: 0 }];
  }
  const tokens: Token[] = [];
  for (const { token, start } of scanned.inCharacters()) {
    const [before, colon] = [tokens.at(-2), tokens.at(-1)];
    const next = { kind: kindOf(token), text: token.text, start };
    const followsColon = next.kind === "word" && colon?.text === ":" && touches(colon, next);
    // The colon of a slice, such as `a[1:n]`, touches a value.
    if (followsColon && !(before && touches(before, colon) && /[\w)\]'"]$/.test(before.text))) {
      tokens.splice(-1, 1, { kind: "parameter", text: `:${next.text}`, start: colon.start });
    } else if (!isComment(token)) tokens.push(next);
  }
  return tokens;
}

const touches = (first: Token, second: Token): boolean => first.start + first.text.length === second.start;

function kindOf({ text, tokenName, keywordKind }: ScanToken): Token["kind"] {
  if (tokenName === "PARAM") return "parameter";
  if (/^\.?\d/.test(text)) return "number";
  if (/^(\$\D|(u&|[ebx])?')/i.test(text)) return "string";
  if (text.endsWith('"')) return "quoted";
  return tokenName === "IDENT" || keywordKind > 0 ? "word" : "symbol";
}
