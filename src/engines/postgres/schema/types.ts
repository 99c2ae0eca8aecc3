import type { Affinity, Enumeration } from "../../../disclosure/source-schema.ts";
import { shortName } from "../shorthand.ts";
import type { TypeRow } from "./catalog-sql.ts";

/** A type with its domains resolved. */
export interface ColumnType {
  /** The name of a built-in type (of the element, for an array), or `enum`, `citext` or `other`. */
  readonly base: string;
  /** The type that `base` names. A row type has none. */
  readonly baseRow?: TypeRow;
  readonly isArray: boolean;
  readonly isDomain: boolean;
  /** It is or holds a regclass or the like, whose text is looked up in the catalog. */
  readonly namesObjects?: boolean;
  /** The user-defined types that it is made of. */
  readonly userTypes: readonly TypeRow[];
}

const OTHER: ColumnType = { base: "other", isArray: false, isDomain: false, userTypes: [] };

export const INTEGERS = ["int2", "int4", "int8"];
export const FLOATS = ["float4", "float8"];
export const TEXTS = ["text", "varchar", "bpchar"];
export const DATES = ["date", "timestamp", "timestamptz"];
const WITH_MIN_AND_MAX = [
  ...[...INTEGERS, ...FLOATS, ...TEXTS, ...DATES],
  ...["numeric", "money", "time", "timetz", "interval", "inet", "enum", "citext"],
];

export function resolveType(oid: string, types: ReadonlyMap<string, TypeRow>): ColumnType {
  const row = types.get(oid);
  if (!row) return OTHER;
  const isBuiltIn = row.schema === "pg_catalog";
  if (row.inner === null) {
    const base = isBuiltIn || row.name === "citext" ? row.name : row.kind === "e" ? "enum" : "other";
    return { ...OTHER, base, baseRow: row, userTypes: isBuiltIn ? [] : [row] };
  }
  const inner = resolveType(row.inner, types);
  if (row.kind === "d") return { ...inner, isDomain: true, userTypes: [row, ...inner.userTypes] };
  return { ...inner, base: inner.isArray ? "other" : inner.base, isArray: true };
}

/** The base type's name, or "" for an array. */
export function scalarOf({ base, isArray }: ColumnType): string {
  return isArray ? "" : base;
}

/** The extension's type that it is made of, if a name without a schema cannot find that type's operators. */
export function typeOffPath(type: ColumnType | undefined, path: { has(schema: string): boolean }): TypeRow | undefined {
  const row = type?.baseRow;
  return row?.kind === "b" && !path.has(row.schema) ? row : undefined;
}

export function enumerationOf({ baseRow }: ColumnType): Enumeration | undefined {
  if (!baseRow?.labels) return undefined;
  const { schema, name, labels } = baseRow;
  return { schema, name, sqlName: `${shortName(schema)}.${shortName(name)}`, labels };
}

export function affinityOf(type: ColumnType): Affinity {
  const base = scalarOf(type);
  if (INTEGERS.includes(base)) return "INTEGER";
  if (FLOATS.includes(base)) return "REAL";
  if (base === "bytea") return "BLOB";
  return ["numeric", "money", "bool", ...DATES].includes(base) ? "NUMERIC" : "TEXT";
}

export function hasMinAndMax({ base, isDomain }: ColumnType): boolean {
  return WITH_MIN_AND_MAX.includes(base) && !(base === "enum" && isDomain);
}

export function canBeGrouped({ base, baseRow }: ColumnType): boolean {
  if (base === "other") return baseRow?.hasSortOrder ?? false;
  return !/^(json|jsonpath|xml|point|line|lseg|box|path|polygon|circle)$/.test(base);
}

export function canBeSorted(type: ColumnType): boolean {
  return !type.isArray && (hasMinAndMax(type) || ["uuid", "bool"].includes(type.base));
}
