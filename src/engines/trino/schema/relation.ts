import type { Affinity, SourceColumn } from "../../../disclosure/source-schema.ts";
import { type Family, familyOf } from "../../../sql/type-families.ts";
import { FLOATS, INTEGERS, type TrinoType } from "../types.ts";

export interface Relation {
  readonly name: string;
  /** With its catalog and schema, quoted. */
  readonly sqlName: string;
  /** A materialized view is a view: Trino runs its SELECT when its rows are stale. */
  readonly kind: "table" | "view";
  readonly columns: ReadonlyMap<string, Column>;
  /** A view's SELECT, if the cluster gives it. */
  readonly definition?: string;
}

interface Column {
  readonly name: string;
  readonly declared: string;
  /** Without parts. */
  readonly type: TrinoType;
  readonly nullable: boolean;
  /** Only Hive says so. */
  readonly isPartitionKey: boolean;
  readonly comment?: string;
}

const STRUCTURES = ["array", "map", "row", "json"];
const FAMILIES: Readonly<Record<string, Family>> = {
  ipaddress: "network",
  geometry: "place",
  sphericalgeography: "place",
};

export function toSourceColumn({
  name,
  declared,
  type: { base },
  nullable,
  isPartitionKey,
  comment,
}: Column): SourceColumn {
  const family = STRUCTURES.includes(base) ? "structure" : (FAMILIES[base] ?? familyOf(base));
  return {
    name,
    type: declared,
    family,
    affinity: affinityOf(base),
    nullable,
    primaryKeyPosition: 0,
    comment,
    baseType: base,
    unordered: family === "structure" || family === "place" || /hyperloglog|digest/.test(base),
    ...(isPartitionKey && { isPartitionKey }),
  };
}

function affinityOf(base: string): Affinity {
  if (INTEGERS.includes(base)) return "INTEGER";
  if (FLOATS.includes(base)) return "REAL";
  if (base === "decimal" || base === "boolean") return "NUMERIC";
  return base === "varbinary" ? "BLOB" : "TEXT";
}
