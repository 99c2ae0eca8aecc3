import { createHash } from "node:crypto";
import { urlParts } from "../../../address.ts";
import type { DisclosedColumn, DisclosedTable } from "../../../disclosure/disclosure.ts";
import type { SourceColumn, SourceRelation, SourceSchema } from "../../../disclosure/source-schema.ts";
import { ConfigError } from "../../../errors.ts";
import { listsBy } from "../../../lists-by-key.ts";
import { didYouMean } from "../../../nearest-name.ts";
import { familyOf } from "../../../sql/type-families.ts";
import type { Target } from "../../engine.ts";
import { PolicyNames, PUBLIC, qualifiedSql } from "../names.ts";
import { type Row, type Step, statement } from "../wire/client.ts";
import type { Transaction } from "../wire/connections.ts";
import * as sql from "./catalog-sql.ts";
import * as codeSql from "./code-sql.ts";
import { Extensions } from "./extensions.ts";
import { Lineage, type Sources, untracedCodeIn } from "./lineage.ts";
import { SearchPath } from "./search-path.ts";
import { affinityOf, type ColumnType, enumerationOf, hasMinAndMax, resolveType, scalarOf, TEXTS } from "./types.ts";
import { shapeOf, type ViewShape } from "./view-shape.ts";

export interface Column extends sql.ColumnRow {
  readonly type: ColumnType;
}

export interface Index extends Omit<sql.IndexRow, "columns"> {
  /** The names of the columns that decide its order; undefined stands for the whole row. */
  readonly columns: readonly (string | undefined)[];
}

export interface Relation extends Omit<sql.RelationRow, "columns" | "indexes" | "partitionKey"> {
  readonly policyName: string;
  readonly sqlName: string;
  readonly columns: ReadonlyMap<string, Column>;
  readonly byNumber: ReadonlyMap<number, Column>;
  readonly hasVirtualColumns: boolean;
  readonly indexes: readonly Index[];
  /** The columns by which its rows are partitioned or clustered, named as an index's are. */
  readonly storageKey: readonly (string | undefined)[];
  /** Set on a view or a materialised view. */
  readonly shape: ViewShape | undefined;
  readonly sources: Sources;
}

/** What the connection finds before the catalog is read. */
interface Surroundings {
  /** The role's own search path, as the server resolves it. */
  readonly schemas: readonly string[];
  readonly codeStamp: string;
  readonly typeStamp: string;
  /** The role's own values of the settings that every transaction overrides. */
  readonly styles: Readonly<Record<string, string>>;
}

interface Rows extends codeSql.CodeRows {
  readonly relations: sql.RelationRow[];
  readonly types: sql.TypeRow[];
  readonly namingObjects: { oid: string }[];
  readonly schemas: { name: string }[];
  readonly extensions: { name: string }[];
  readonly encoding: { name: string }[];
}

/** The database's structure at one moment, with what only this engine needs to know of it. */
export class Catalog {
  readonly schema: SourceSchema;
  readonly names: PolicyNames;
  readonly lineage: Lineage;
  readonly byOid: ReadonlyMap<string, Relation>;
  /** By the name that a policy writes. */
  readonly byName: ReadonlyMap<string, Relation>;
  /** User-defined and extension functions, with their overloads, by the name that a policy writes. */
  readonly functions: ReadonlyMap<string, readonly codeSql.FunctionRow[]>;
  /** The same, by their name alone. */
  readonly functionsInAnySchema: ReadonlyMap<string, readonly codeSql.FunctionRow[]>;
  /** The operators that are not built in, by the JSON of their schema and name. */
  readonly operatorsByFullName: ReadonlyMap<string, readonly codeSql.Code[]>;
  readonly extensions: Extensions;
  /** Those functions, and the operators and casts that are not built in, by oid. */
  readonly code: ReadonlyMap<string, readonly codeSql.Code[]>;
  readonly path: SearchPath;
  readonly encoding: string;
  readonly surroundings: Surroundings;
  /** The types of computed columns, as the server gave them during vetting. */
  readonly computedTypes = new WeakMap<DisclosedColumn, ColumnType>();
  readonly #types: ReadonlyMap<string, sql.TypeRow>;
  readonly #namingObjects: ReadonlySet<string>;
  /** The schemas in which the owner may expect a bare name to be looked for. Empty once the policy has named one. */
  readonly #expectedSchemas: readonly string[];

  /** Finishes the transaction. Returns `known` if nothing that matters has changed. */
  static async read(
    transaction: Transaction,
    surroundings: Surroundings,
    target: Target,
    known?: Catalog,
  ): Promise<Catalog> {
    const hash = createHash("sha256").update(JSON.stringify(surroundings));
    const steps: Step[] = [];
    /** The list is filled when `steps` are sent. */
    const rowsOf = <Found>(query: string): Found[] => {
      const list: Found[] = [];
      const keep = ([json]: Row): void => {
        hash.update(json as string);
        list.push(JSON.parse(json as string));
      };
      steps.push(...statement(`SELECT to_json(found) FROM (${query}) found`, keep));
      return list;
    };
    const rows: Rows = {
      relations: rowsOf(sql.RELATIONS),
      types: rowsOf(sql.TYPES),
      namingObjects: rowsOf(sql.TYPES_THAT_NAME_OBJECTS),
      schemas: rowsOf(sql.SCHEMAS),
      extensions: rowsOf(sql.EXTENSIONS),
      encoding: rowsOf("SELECT getdatabaseencoding() AS name"),
      functions: rowsOf(codeSql.USER_FUNCTIONS),
      operatorsAndCasts: rowsOf(codeSql.OPERATORS_AND_CASTS),
      builtIns: rowsOf(codeSql.BUILT_INS),
    };
    await transaction.finish(steps);
    const version = hash.digest("hex");
    return known?.schema.version === version ? known : new Catalog(rows, surroundings, target, version);
  }

  private constructor(rows: Rows, surroundings: Surroundings, target: Target, version: string) {
    const schemas = rows.schemas.map(({ name }) => name);
    if (target.schema !== undefined && !schemas.includes(target.schema)) {
      throw new ConfigError(`The database has no schema "${target.schema}".${didYouMean(target.schema, schemas)}`);
    }
    this.names = new PolicyNames(target.schema);
    this.encoding = rows.encoding[0]?.name ?? "UTF8";
    this.#types = new Map(rows.types.map((type) => [type.oid, type]));
    this.#namingObjects = new Set(rows.namingObjects.map(({ oid }) => oid));
    this.functions = listsBy(rows.functions, ({ schema, name }) => this.names.of(schema, name));
    this.functionsInAnySchema = listsBy(rows.functions, ({ name }) => name);
    this.operatorsByFullName = listsBy(rows.operatorsAndCasts, ({ schema, name }) => JSON.stringify([schema, name]));
    const extensions = rows.extensions.map(({ name }) => name);
    this.extensions = new Extensions(extensions, rows.functions, rows.types, (oid) => this.typeOf(oid));
    this.code = listsBy([...rows.functions, ...rows.operatorsAndCasts], ({ oid }) => oid);
    this.surroundings = surroundings;
    // The policy's schema comes last, so that a name in one of the database's functions finds what it finds in psql.
    this.path = new SearchPath([...new Set([...surroundings.schemas, target.schema ?? []].flat())], rows, rows.types);
    const inUrl = schemaInUrl(target.address);
    this.#expectedSchemas = target.schema === undefined ? [inUrl ?? [], this.path.schemas].flat() : [];
    this.lineage = new Lineage(rows.relations);
    const relations = rows.relations.map((row) => this.#toRelation(row));
    this.byOid = new Map(relations.map((relation) => [relation.oid, relation]));
    this.byName = new Map(relations.map((relation) => [relation.policyName, relation]));
    const usual = this.#expectedSchemas.find((schema) => relations.some((each) => each.schema === schema));
    this.schema = {
      version,
      relations: relations.map((relation) => this.#toSource(relation)),
      usualSchema: usual === PUBLIC ? undefined : usual,
      untracedCode: untracedCodeIn(rows),
    };
  }

  typeOf(oid: string | number): ColumnType {
    return { ...resolveType(String(oid), this.#types), namesObjects: this.#namingObjects.has(String(oid)) };
  }

  /** The types of that name, in any schema. */
  typesCalled(name: string): ColumnType[] {
    return [...this.#types.values()].flatMap((type) => (type.name === name ? this.typeOf(type.oid) : []));
  }

  /** Where a function's or a type's bare name is looked for, in order. */
  get schemasForBareNames(): string[] {
    return ["pg_catalog", ...this.path.schemas, PUBLIC];
  }

  /** For a table of a disclosure of this very schema. A summary gets a stand-in, with the columns that it groups by. */
  relationOf({ name, summary }: Pick<DisclosedTable, "name" | "summary">): Relation {
    if (!summary) return this.byName.get(name) as Relation;
    const { columns: all, ...input } = this.relationOf(summary.input);
    // A query may name the types of public columns, and a hidden domain or enum would tell its values.
    const columns = summary.by
      .flatMap(({ column }) => all.get(column.name) ?? [])
      .filter(({ type }) => !type.isDomain && type.base !== "enum");
    const bare = {
      oid: "0",
      kind: "r" as const,
      view: null,
      keys: null,
      indexes: null,
      partitionKey: null,
      parents: [],
    };
    return this.#toRelation({ ...input, ...bare, schema: this.names.defaultSchema, name, columns });
  }

  /** The first of that name in `schemas`: by default, what a name without a schema means in psql. */
  relationOnPath(name: string, schemas = this.path.schemas): Relation | undefined {
    return schemas.map((schema) => this.byName.get(this.names.of(schema, name))).find(Boolean);
  }

  /** The relations whose row security applies to the connected role when it reads `relation`. */
  underRowSecurity(relation: Relation): Relation[] {
    const beneath = relation.view?.runsAsCaller ? this.relationsOf(relation.sources.columns.keys()) : [];
    return [relation, ...beneath].filter(({ hasRowSecurity }) => hasRowSecurity);
  }

  relationsOf(oids: Iterable<string>): Relation[] {
    return [...oids].flatMap((oid) => this.byOid.get(oid) ?? []);
  }

  #toRelation(row: sql.RelationRow): Relation {
    const columns = new Map(row.columns?.map((each) => [each.name, { ...each, type: this.typeOf(each.typeOid) }]));
    const byNumber = new Map([...columns.values()].map((column) => [column.number, column]));
    const clusterKey = row.indexes?.find(({ isClustered }) => isClustered)?.columns;
    return {
      ...row,
      policyName: this.names.of(row.schema, row.name),
      sqlName: qualifiedSql(row.schema, row.name),
      columns,
      byNumber,
      hasVirtualColumns: row.columns?.some(({ generated }) => generated === "v") ?? false,
      indexes: (row.indexes ?? []).map((index) => ({ ...index, columns: namesOf(index.columns, byNumber) })),
      storageKey: namesOf([...(row.partitionKey ?? []), ...(clusterKey ?? [])], byNumber),
      shape: row.view ? shapeOf(row.view) : undefined,
      sources: this.lineage.sourcesOf(row),
    };
  }

  #toSource(relation: Relation): SourceRelation {
    const { kind, columns, sources, keys } = relation;
    const foreignKeys = (keys ?? []).flatMap((key) => {
      const target = this.byOid.get(key.target);
      if (!target) return [];
      const referenced = namesOf(key.targetColumns, target.byNumber);
      const pairs = namesOf(key.columns, relation.byNumber).map((column = "", at) => ({
        column,
        referencedColumn: referenced[at] ?? "",
      }));
      return { referencedTable: target.policyName, pairs };
    });
    const reads = this.relationsOf(sources.columns.keys()).map((source) => ({
      relation: source.policyName,
      columns: [...(sources.columns.get(source.oid) ?? [])].filter((name) => source.columns.has(name)),
    }));
    const isReadable = columns.size === 0 || [...columns.values()].some((column) => column.isReadable);
    const isView = kind === "v" || kind === "m";
    const onPath = relation.schema === PUBLIC ? this.relationOnPath(relation.name, this.#expectedSchemas) : undefined;
    return {
      name: relation.policyName,
      sqlName: relation.sqlName,
      ...(kind === "r" && this.lineage.hasHeirs(relation) && { withoutHeirs: `ONLY ${relation.sqlName}` }),
      kind: isView ? "view" : kind === "f" ? "virtual" : "table",
      comment: relation.comment ?? undefined,
      columns: [...columns.values()].map((column) => toSourceColumn(column, relation)),
      foreignKeys,
      ...((isView || reads.length > 0) && { reads: sources.isComplete ? reads : "unknown" }),
      ...(relation.isPartition && { partitionOf: this.relationsOf(relation.parents)[0]?.policyName }),
      ...(this.underRowSecurity(relation).some(({ withholdsRows }) => withholdsRows) && { withholdsRows: true }),
      ...(onPath && onPath !== relation && { shadowedBy: onPath.policyName }),
      ...(!isReadable && { broken: "the connected role lacks SELECT on it, or USAGE on its schema." }),
    };
  }
}

/** What a bare name means to an application that uses this URL through Prisma, JDBC or pgx. It decides nothing here. */
function schemaInUrl(url: string): string | undefined {
  const given = new URLSearchParams(urlParts(url).pairs.join("&"));
  return given.get("schema") || (given.get("currentSchema") ?? given.get("search_path"))?.split(",")[0] || undefined;
}

function namesOf(numbers: readonly (string | number)[], byNumber: Relation["byNumber"]): (string | undefined)[] {
  return numbers.map((number) => byNumber.get(Number(number))?.name);
}

function toSourceColumn(column: Column, { keys, byNumber }: Relation): SourceColumn {
  const primaryKey = keys?.find(({ kind }) => kind === "p")?.columns ?? [];
  const type = column.typeName.replace(/^public\./, "");
  return {
    name: column.name,
    type,
    family: familyOf(type),
    affinity: affinityOf(column.type),
    nullable: !column.isNotNull,
    primaryKeyPosition: primaryKey.indexOf(column.number) + 1,
    comment: column.comment ?? undefined,
    generatedFrom: column.generatedFrom
      ? namesOf(column.generatedFrom, byNumber).flatMap((name) => name ?? [])
      : undefined,
    ...(!column.isReadable && { isUnreadable: true }),
    baseType: scalarOf(column.type),
    unordered: !hasMinAndMax(column.type),
    comparedAs: comparedAs(column),
    enumeration: enumerationOf(column.type),
  };
}

/** No cast between the text types can fail. */
function comparedAs({ type, collation }: Column): string | undefined {
  if (collation === null) return undefined;
  const base = scalarOf(type);
  if (base === "citext") return `::${qualifiedSql(type.baseRow?.schema ?? PUBLIC, base)} COLLATE ${collation}`;
  const cast = TEXTS.includes(base) ? `::pg_catalog.${base === "bpchar" ? base : "text"}` : "";
  return `${cast} COLLATE ${collation}`;
}
