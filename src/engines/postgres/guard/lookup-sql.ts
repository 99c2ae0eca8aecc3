import { type DisclosedColumn, isPublic } from "../../../disclosure/disclosure.ts";
import { memoize } from "../../../memoize.ts";
import { quoteName } from "../names.ts";
import type { Catalog, Column, Relation } from "../schema/catalog.ts";
import type { TypeRow } from "../schema/catalog-sql.ts";
import { DATES, INTEGERS, scalarOf, TEXTS } from "../schema/types.ts";
import { OID } from "../values.ts";

// A look-up is the only part of the caller's SQL that runs on hidden rows, so that an index can serve it: a public column
// compared with a value that is bound in the column's own type. No stored value can make that fail.

export const COMPARISONS = ["=", "<", ">", "<=", ">="] as const;
const COMPARABLE = [...INTEGERS, ...TEXTS, ...DATES, "uuid", "bool", "numeric", "enum", "citext"];

export interface Lookup {
  readonly column: DisclosedColumn;
  readonly operator: (typeof COMPARISONS)[number];
  readonly value: string;
  /** The value is an array's text, and any of its elements may match. */
  readonly isList: boolean;
}

/** The type that the column is compared in, or undefined if it allows no look-up. */
export const lookupType = memoize(findLookupType);

function findLookupType(column: DisclosedColumn, relation: Relation, catalog: Catalog): TypeRow | undefined {
  const source = relation.columns.get(column.name);
  if (!source || !isPublic(column)) return undefined;
  const { baseRow, isDomain } = source.type;
  const base = scalarOf(source.type);
  if (!baseRow || !COMPARABLE.includes(base) || !isStored(source, relation, catalog)) return undefined;
  // A domain over an enum has no operators. Those of citext are not used unless they are on the search path.
  if (base === "enum" ? isDomain : !catalog.path.has(baseRow.schema)) return undefined;
  if (INTEGERS.includes(base)) return catalog.typeOf(OID.int8).baseRow;
  return base === "varchar" ? catalog.typeOf(OID.text).baseRow : baseRow;
}

/** `bind` adds a typed parameter and returns its `$n`. Undefined if the column allows no look-up. */
export function lookupSql(
  { column, operator, value, isList }: Lookup,
  relation: Relation,
  catalog: Catalog,
  bind: (value: string, typeOid: number) => string,
): string | undefined {
  const type = lookupType(column, relation, catalog);
  if (!type || !COMPARISONS.includes(operator)) return undefined;
  const schema = type.kind === "e" ? "pg_catalog" : type.schema;
  // In a subquery, so that the planner cannot try the value on its statistics, which count hidden rows.
  const unseen = `(SELECT ${bind(value, Number(isList ? type.arrayOid : type.oid))})`;
  // Without COALESCE, ANY would take the subquery for a list of rows.
  const operand = isList ? `ANY (COALESCE(${unseen}))` : unseen;
  return `${quoteName(column.name)} OPERATOR(${quoteName(schema)}.${operator}) ${operand}`;
}

/** False for a column that is computed when it is read: that could fail on a row which a view leaves out. */
function isStored(column: Column, relation: Relation, catalog: Catalog): boolean {
  const reached = new Map([[column, relation]]);
  for (const [{ generated, number }, { kind, shape }] of reached) {
    if (generated === "v") return false;
    if (kind !== "v") continue;
    for (const origin of shape?.origins.get(number) ?? [undefined]) {
      const source = catalog.byOid.get(origin?.relation ?? "");
      const passedOn = source?.byNumber.get(origin?.number ?? 0);
      if (!source || passedOn?.typeOid !== column.typeOid) return false;
      reached.set(passedOn, source);
    }
  }
  return true;
}
