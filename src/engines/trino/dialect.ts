import { Refusal } from "../../errors.ts";
import type { Dialect } from "../../sql/dialect.ts";
import { ALLOWED_FUNCTIONS, RESERVED } from "./guard/allowed-names.ts";
import { jsonType } from "./guard/json-keys-sql.ts";
import { revealedSql, storedText } from "./stored-text.ts";
import { quoteName, tokenize } from "./tokens.ts";

const GUIDANCE =
  "The dialect is Trino: text goes in single quotes, odd names in double quotes, and parameters are ?. Types are " +
  "strict, so write DATE '2024-01-31' or CAST(? AS date); there is no :: or ILIKE, and json_extract_scalar() stands " +
  "for ->>. Tables can be huge: put a condition on the partition column.";

function shortName(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !RESERVED.has(name.toLowerCase()) ? name : quoteName(name);
}

export const trinoDialect: Dialect = {
  name: "trino",
  guidance: GUIDANCE,
  // Even in quotes, a name's case is ignored.
  key: (stored) => stored.toLowerCase(),
  spellings: (written) => [written.toLowerCase()],
  isCatalog: (table) => /^(system|jmx)\.|(^|\.)information_schema\./i.test(table),
  shorthand: { name: shortName, table: shortName, type: (type) => type },
  quoteName,
  sqlNameOf: quoteName,
  referenceSql: ({ name }) => quoteName(name),
  storedText,
  textType: "varchar",
  revealedSql,
  jsonType,
  tokenize,
  functions: ALLOWED_FUNCTIONS,
  placeholder: (number) => ` ?${number} `,
  hasHugeTables: true,
};

/** `cause` may quote a parameter's value, so the audit log does not get it. */
export function cannotCompile(cause: string, hint = "Correct the SQL."): Refusal {
  return new Refusal("QUERY_FAILED", `The query cannot be compiled: ${cause}.`, {
    hint: `${hint} ${GUIDANCE}`,
    reason: "The query cannot be compiled.",
  });
}
