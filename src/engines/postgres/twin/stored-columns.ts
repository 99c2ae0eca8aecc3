import type { Column, Relation } from "../schema/catalog.ts";
import type { Findings } from "./findings.ts";

/** Those that take a value on the scratch server. */
export function storedColumns({ columns }: Relation, { plainColumns }: Findings): Column[] {
  return [...columns.values()].filter((column) => !column.generated || plainColumns.has(column));
}

export function typeOnScratch(column: Column, { plainColumns }: Findings): string {
  return plainColumns.has(column) ? "text" : column.typeName;
}
