import type { Affinity, Enumeration, SourceColumn } from "../../../disclosure/source-schema.ts";
import { type Family, familyOf } from "../../../sql/type-families.ts";
import { quoteName, stringOf, tokenize } from "../tokens.ts";
import type { RelationRows, Row } from "./catalog-rows.ts";
import { BYTES, type Column, DATES, FLOATS, INTEGERS, PLACES } from "./relation.ts";
import { columnsIn } from "./storage.ts";

export function toColumn(row: Row<"COLUMNS">): Column {
  const isText = row.charset !== "" && row.charset !== "binary";
  return {
    name: row.name,
    type: {
      base: row.base.toLowerCase(),
      declared: row.declared,
      ...(isText && { charset: row.charset, collation: row.collation }),
      ...(row.mostBytes !== "" && { mostBytes: Number(row.mostBytes) }),
    },
    isVirtual: row.extra.includes("VIRTUAL GENERATED"),
    expression: row.expression,
    isReadable: row.privileges.split(",").includes("select"),
  };
}

export function toSourceColumn(row: Row<"COLUMNS">, table: RelationRows, primaryKey: readonly unknown[]): SourceColumn {
  const {
    type: { base, collation },
    isReadable,
  } = toColumn(row);
  // A masked column's type is shown too, so it must not hold the labels.
  const hasLabels = base === "enum" || base === "set";
  // On MariaDB, JSON is LONGTEXT with this check.
  const isJson = base === "longtext" && table.created?.includes(`CHECK (json_valid(${quoteName(row.name)}))`);
  const type = isJson ? "json" : hasLabels ? base : row.declared.replace(/ ?\/\*.*\*\//, "");
  const family = familyIn(type, base);
  return {
    name: row.name,
    type,
    family,
    affinity: affinityOf(base),
    nullable: row.nullable === "YES",
    primaryKeyPosition: primaryKey.indexOf(row.name) + 1,
    comment: row.comment || undefined,
    generatedFrom: row.expression === "" ? undefined : sourcesOf(row.name, table),
    baseType: base,
    ...(!isReadable && { isUnreadable: true }),
    unordered: type === "json" || family === "place" || base === "vector",
    comparedAs: collation,
    enumeration: hasLabels ? enumerationOf(row, table) : undefined,
  };
}

function enumerationOf({ name, declared, charset }: Row<"COLUMNS">, table: RelationRows): Enumeration | undefined {
  const labels = tokenize(declared).flatMap((token) => (token.kind === "string" ? (stringOf(token)?.value ?? []) : []));
  // information_schema has a question mark for an emoji, and for a byte that is no text.
  if (labels.some((label) => label.includes("?")) && !/^(latin|ascii|utf8mb3)/.test(charset)) return undefined;
  const sqlName = `${quoteName(table.name)}.${quoteName(name)}`;
  return { schema: table.name, name, sqlName, labels, isOfOneColumn: true };
}

function familyIn(type: string, base: string): Family {
  if (PLACES.test(base)) return "place";
  if (base === "vector") return "binary";
  if (base === "bit") return type === "bit(1)" ? "flag" : "number";
  return familyOf(type);
}

function affinityOf(base: string): Affinity {
  if ([...INTEGERS, "year", "bit"].includes(base)) return "INTEGER";
  if (FLOATS.includes(base)) return "REAL";
  if (BYTES.includes(base) || PLACES.test(base) || base === "vector") return "BLOB";
  return base === "decimal" || DATES.includes(base) ? "NUMERIC" : "TEXT";
}

/** The columns that a generated one reads, directly or through other generated columns. */
function sourcesOf(generated: string, table: RelationRows): string[] {
  const reached = new Set([generated]);
  for (const name of reached) {
    const expression = table.columns.find((column) => column.name === name)?.expression ?? "";
    for (const source of columnsIn(table, expression)) reached.add(source);
  }
  return [...reached].slice(1);
}
