import { createHash } from "node:crypto";
import type { SourceColumn, SourceRelation, SourceSchema } from "../../../disclosure/source-schema.ts";
import { policyName, qualifiedSql } from "../names.ts";
import { statement } from "../wire/client.ts";
import type { Transaction } from "../wire/connections.ts";
import * as sql from "./catalog-sql.ts";
import { Lineage, type Sources } from "./lineage.ts";
import { affinityOf, type ColumnType, hasMinAndMax, resolveType } from "./types.ts";

export interface Column extends sql.ColumnRow {
  readonly type: ColumnType;
}

export interface Relation extends Omit<sql.RelationRow, "columns" | "indexes"> {
  readonly policyName: string;
  readonly sqlName: string;
  readonly columns: ReadonlyMap<string, Column>;
  /** With the names of the columns that decide each one's order; undefined stands for the whole row. */
  readonly indexes: readonly { name: string; columns: (string | undefined)[]; isClustered: boolean }[];
  readonly sources: Sources;
}

interface Rows {
  readonly relations: sql.RelationRow[];
  readonly types: sql.TypeRow[];
  readonly functions: sql.FunctionRow[];
  readonly builtIns: sql.BuiltInRow[];
}

/** The database's structure at one moment, with what only this engine needs to know of it. */
export class Catalog {
  readonly schema: SourceSchema;
  readonly lineage: Lineage;
  readonly byOid: ReadonlyMap<string, Relation>;
  /** By the name that a policy writes. */
  readonly byName: ReadonlyMap<string, Relation>;
  readonly functions: readonly sql.FunctionRow[];
  /** The functions and types of pg_catalog. */
  readonly builtIns: ReadonlyMap<string, sql.BuiltInRow>;
  readonly #types: ReadonlyMap<string, sql.TypeRow>;

  /** Finishes the transaction. Returns `known` if nothing that matters has changed. */
  static async read(transaction: Transaction, known: Catalog | undefined): Promise<Catalog> {
    const rows: Rows = { relations: [], types: [], functions: [], builtIns: [] };
    const hash = createHash("sha256");
    const into = (list: unknown[], query: string) =>
      statement(`SELECT to_json(found) FROM (${query}) found`, ([json]) => {
        hash.update(json as string);
        list.push(JSON.parse(json as string));
      });
    await transaction.finish([
      ...into(rows.relations, sql.RELATIONS),
      ...into(rows.types, sql.TYPES),
      ...into(rows.functions, sql.OWNERS_FUNCTIONS),
      ...into(rows.builtIns, sql.BUILT_INS),
    ]);
    const version = hash.digest("hex");
    return known?.schema.version === version ? known : new Catalog(rows, version);
  }

  private constructor(rows: Rows, version: string) {
    this.#types = new Map(rows.types.map((type) => [type.oid, type]));
    this.functions = rows.functions;
    this.builtIns = new Map(rows.builtIns.map((builtIn) => [builtIn.name, builtIn]));
    this.lineage = new Lineage(rows.relations);
    const relations = rows.relations.map((row) => this.#toRelation(row));
    this.byOid = new Map(relations.map((relation) => [relation.oid, relation]));
    this.byName = new Map(relations.map((relation) => [relation.policyName, relation]));
    this.schema = { version, relations: relations.map((relation) => this.#toSource(relation)) };
  }

  typeOf(oid: string | number): ColumnType {
    return resolveType(String(oid), this.#types);
  }

  /** For a name from a disclosure of this very schema. */
  relationOf({ name }: { readonly name: string }): Relation {
    return this.byName.get(name) as Relation;
  }

  relationsOf(oids: Iterable<string>): Relation[] {
    return [...oids].flatMap((oid) => this.byOid.get(oid) ?? []);
  }

  #toRelation(row: sql.RelationRow): Relation {
    const columns = new Map(row.columns?.map((each) => [each.name, { ...each, type: this.typeOf(each.typeOid) }]));
    return {
      ...row,
      policyName: policyName(row.schema, row.name),
      sqlName: qualifiedSql(row.schema, row.name),
      columns,
      indexes: (row.indexes ?? []).map((index) => ({ ...index, columns: namesOf(index.columns, columns) })),
      sources: this.lineage.sourcesOf(row),
    };
  }

  #toSource(relation: Relation): SourceRelation {
    const { kind, columns, sources, keys } = relation;
    const foreignKeys = (keys ?? []).flatMap((key) => {
      const target = this.byOid.get(key.target);
      if (!target) return [];
      const referenced = namesOf(key.targetColumns, target.columns);
      return namesOf(key.columns, columns).map((column = "", at) => ({
        column,
        referencedTable: target.policyName,
        referencedColumn: referenced[at] ?? "",
      }));
    });
    const reads = this.relationsOf(sources.columns.keys()).map((source) => ({
      relation: source.policyName,
      columns: [...(sources.columns.get(source.oid) ?? [])].filter((name) => source.columns.has(name)),
    }));
    const isReadable = columns.size === 0 || [...columns.values()].some((column) => column.isReadable);
    const isView = kind === "v" || kind === "m";
    return {
      name: relation.policyName,
      sqlName: relation.sqlName,
      kind: isView ? "view" : kind === "f" ? "virtual" : "table",
      comment: relation.comment ?? undefined,
      columns: [...columns.values()].map((column) => toSourceColumn(column, relation)),
      foreignKeys,
      ...((isView || reads.length > 0) && { reads: sources.isComplete ? reads : "unknown" }),
      ...(relation.isPartition && { partitionOf: this.relationsOf(relation.parents)[0]?.policyName }),
      ...(!isReadable && { broken: "the connected role lacks SELECT on it, or USAGE on its schema." }),
    };
  }
}

function namesOf(numbers: readonly (string | number)[], columns: Relation["columns"]): (string | undefined)[] {
  const all = [...columns.values()];
  return numbers.map((wanted) => all.find(({ number }) => number === Number(wanted))?.name);
}

function toSourceColumn(column: Column, { keys, columns }: Relation): SourceColumn {
  const primaryKey = keys?.find(({ kind }) => kind === "p")?.columns ?? [];
  return {
    name: column.name,
    type: column.typeName.replace(/^public\./, ""),
    affinity: affinityOf(column.type),
    nullable: !column.isNotNull,
    primaryKeyPosition: primaryKey.indexOf(column.number) + 1,
    comment: column.comment ?? undefined,
    generatedFrom: column.generatedFrom
      ? namesOf(column.generatedFrom, columns).flatMap((name) => name ?? [])
      : undefined,
    unordered: !hasMinAndMax(column.type),
  };
}
