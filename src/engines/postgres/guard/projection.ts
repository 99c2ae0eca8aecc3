import { randomBytes } from "node:crypto";
import { type DisclosedColumn, type DisclosedTable, hidesRows, type Summary } from "../../../disclosure/disclosure.ts";
import type { ForeignKey } from "../../../disclosure/source-schema.ts";
import { ConfigError } from "../../../errors.ts";
import { type ColumnWriter, columnSql } from "../../../guard/column-sql.ts";
import type { Scope } from "../../../guard/query.ts";
import { inputName } from "../../../guard/summary-sql.ts";
import { hmacPads } from "../../../masks/pseudonym.ts";
import { quoteName } from "../names.ts";
import type { Catalog, Column, Relation } from "../schema/catalog.ts";
import { type ColumnType, INTEGERS, scalarOf } from "../schema/types.ts";
import { OID } from "../values.ts";
import type { Value } from "../wire/client.ts";
import type { RoleAccess } from "./access.ts";
import { type Lookup, lookupSql } from "./lookup-sql.ts";
import { POSTGRES_MASKS, type Raw } from "./mask-sql.ts";
import { type OwnerExpression, ownerExpression } from "./owner-sql.ts";
import { addsUpInAnyOrder, sortingOf } from "./row-order.ts";
import { packedSummary, summaryFault, unpackedSummary } from "./summary.ts";

/** Names the caller's query, and starts the name of each projection. It is random so that it clashes with no other. */
export const UNIQUE_NAME = `q${randomBytes(12).toString("hex")}`;

export interface BoundValue {
  readonly value: Value;
  readonly typeOid: number;
  readonly isVariable?: boolean;
}

/** The same value as an expression. The planner has no statistics for one, so it cannot use those of hidden rows. */
const withoutStatistics = (sql: string): string => `CASE WHEN pg_catalog.now() IS NOT NULL THEN ${sql} END`;

/** A unique index on text may compare otherwise than its column, and one on partitions may not be complete. */
function leadsToOneRow({ referencedTable, pairs, mayRepeat, isFromPolicy }: ForeignKey, catalog: Catalog): boolean {
  const parent = catalog.byName.get(referencedTable);
  if (!parent || mayRepeat || (isFromPolicy && parent.kind !== "r")) return false;
  const types = pairs.map(({ referencedColumn }) => scalarOf((parent.columns.get(referencedColumn) as Column).type));
  return types.every((type) => type === "uuid" || INTEGERS.includes(type));
}

/**
 * Writes the CTEs that stand in for tables: the one place where masks and row filters are applied. They come before
 * the caller's query and outside it, so no name in them can mean anything of the caller's.
 */
export class Projections {
  /** The key, the variables and the look-ups. They are numbered after the caller's, out of the caller's reach. */
  readonly bound: BoundValue[] = [];
  readonly ownerExpressions: OwnerExpression[] = [];
  /** The parts of the plan, by name, whose result is the same in whatever order they read rows. */
  readonly orderBlind = new Set<string | undefined>();
  hasVaryingColumn = false;
  readonly #scope: Scope;
  readonly #access: RoleAccess;
  readonly #callersParameters: number;
  readonly #definitions: string[] = [];
  readonly #names = new Map<string, string>();
  #pads: string[] | undefined;

  constructor(scope: Scope, access: RoleAccess, callersParameters: number) {
    this.#scope = scope;
    this.#access = access;
    this.#callersParameters = callersParameters;
  }

  /** What goes before the caller's query, and after it. */
  get frame(): [before: string, after: string] {
    const definitions = this.#definitions.length > 0 ? `WITH ${this.#definitions.join(", ")} ` : "";
    return [`${definitions}SELECT * FROM (`, `) AS ${UNIQUE_NAME}`];
  }

  /** The CTE that gives the table as the caller may see it, less any rows that `lookups` leave out. */
  nameFor(table: DisclosedTable, withHeirs: boolean, lookups: readonly Lookup[]): string {
    if (table.summary) return this.#summary(table, table.summary);
    const relation = this.#access.catalog.relationOf(table);
    const source = `${withHeirs ? "" : "ONLY "}${relation.sqlName}`;
    const masked = this.#define(source, () => {
      const writer = this.#columnWriter(relation);
      const columns = table.columns.map((column) => `${columnSql(column, writer)} AS ${quoteName(column.name)}`);
      return `SELECT ${columns} FROM ${this.#visibleRows(table, relation, source)}`;
    });
    const sorting = sortingOf(table, this.#access);
    const mayLeaveRowsOut = hidesRows(table) || /[vf]/.test(relation.kind);
    if (!mayLeaveRowsOut && !sorting) return masked;

    // The barrier. OFFSET 0 keeps the caller's conditions from running before the filter, where an error would tell
    // of a hidden row.
    const wanted = lookups.map(({ column, ...test }) => [column.name, test]);
    return this.#define(JSON.stringify([masked, wanted]), () => {
      const outputs = table.columns.map(({ name }) => `${withoutStatistics(quoteName(name))} AS ${quoteName(name)}`);
      const bind = (value: string, typeOid: number): string => this.#bind({ value, typeOid });
      const conditions = lookups.flatMap((lookup) => lookupSql(lookup, relation, this.#access.catalog, bind) ?? []);
      const where = conditions.length > 0 ? ` WHERE ${conditions.join(" AND ")}` : "";
      return `SELECT ${outputs} FROM ${masked} AS masked${where}${sorting ? ` ORDER BY ${sorting.keys}` : ""} OFFSET 0`;
    });
  }

  /** A materialised CTE is worked out whole and on its own, so nothing of the caller's reaches a group that is left out. */
  #summary(table: DisclosedTable, summary: Summary): string {
    const { catalog } = this.#access;
    // Start-up has checked this, unless the table was locked.
    const fault = summaryFault(summary, catalog);
    if (fault) throw new ConfigError(`The summary ${table.name} cannot work: ${fault.cause}`);
    const relation = catalog.relationOf(summary.input);
    const input = this.#define(`input of ${table.name}`, () => {
      const columns = summary.input.columns.map((column) => {
        const { name, computed } = column;
        const raw = computed
          ? this.#ownerSql(computed, relation).sql
          : `${quoteName(relation.name)}.${quoteName(name)}`;
        return `${raw} AS ${inputName(summary, column)}`;
      });
      return `SELECT ${columns} FROM ${this.#visibleRows(summary.input, relation, relation.sqlName)}`;
    });
    const packed = this.#define(`packed ${table.name}`, () => packedSummary(table, input, catalog), "MATERIALIZED");
    if (addsUpInAnyOrder(summary, this.#access)) this.orderBlind.add(`CTE ${packed}`);
    return this.#define(`summary ${table.name}`, () => unpackedSummary(table, packed));
  }

  /** What follows FROM. It means `WHERE table.rows`, but a unique key is joined, since that can run in parallel and IN cannot. */
  #visibleRows({ filters, rows }: DisclosedTable, relation: Relation, source: string): string {
    if (rows === undefined) return source;
    const sources = [source];
    const conditions: string[] = [];
    for (const filter of filters) {
      if (filter.kind === "via" && leadsToOneRow(filter.key, this.#access.catalog)) {
        const parent = `${UNIQUE_NAME}_parent${sources.length}`;
        const keys = filter.key.pairs.map((_, at) => `${parent}_${at}`);
        sources.push(`${this.#ownerSql(filter.visibleKeys, relation).sql} AS ${parent} (${keys})`);
        conditions.push(`${filter.ownKey} = (${keys})`);
      } else if (filter.kind !== "all") conditions.push(this.#ownerSql(filter.sql, relation).sql);
    }
    return `${sources} WHERE ${conditions.join(" AND ")}`;
  }

  #define(key: string, write: () => string, mode = "NOT MATERIALIZED"): string {
    const known = this.#names.get(key);
    if (known) return known;
    const name = `${UNIQUE_NAME}_${this.#names.size}`;
    this.#names.set(key, name);
    this.#definitions.push(`${name} AS ${mode} (${write()})`);
    return name;
  }

  #columnWriter(relation: Relation): ColumnWriter<Raw> {
    const rawOf = ({ name }: DisclosedColumn): Raw => ({
      raw: `${quoteName(relation.name)}.${quoteName(name)}`,
      type: (relation.columns.get(name) as Column).type,
      encoding: this.#access.catalog.encoding,
      pads: () => this.#padParameters(),
    });
    return {
      masks: POSTGRES_MASKS,
      rawOf,
      public: (column) => this.#inHarmlessType(rawOf(column).raw, rawOf(column).type),
      computed: (written, column) => {
        const { sql, mayVary } = this.#ownerSql(written, relation);
        this.hasVaryingColumn ||= mayVary;
        return withoutStatistics(this.#inHarmlessType(sql, this.#access.catalog.computedTypes.get(column)));
      },
    };
  }

  /**
   * A literal of the caller's takes the type of the column that it is compared with. A regclass would be looked up in
   * the catalog, and a domain would run its user-defined checks.
   */
  #inHarmlessType(sql: string, type: ColumnType | undefined): string {
    if (type?.base === "oid") return `${sql}::int8${type.isArray ? "[]" : ""}`;
    if (!type || type.namesObjects) return `${sql}::text${type?.isArray ? "[]" : ""}`;
    // CASE gives a domain's base type.
    return this.#access.catalog.path.hasUntrustedCheck(type.userTypes) ? `CASE WHEN true THEN ${sql} END` : sql;
  }

  #ownerSql(written: string, relation: Relation): OwnerExpression {
    // A parameter for each use, so that each takes the type of what it is compared with.
    const bind = (variable: string): string =>
      this.#bind({ value: this.#scope.variables[variable] ?? null, typeOid: OID.unknown, isVariable: true });
    const expression = ownerExpression(written, relation, this.#access.catalog, bind);
    this.ownerExpressions.push(expression);
    return expression;
  }

  #padParameters(): string[] {
    this.#pads ??= hmacPads(this.#scope.pseudonymKey).map((value) => this.#bind({ value, typeOid: OID.bytea }));
    return this.#pads;
  }

  #bind(value: BoundValue): string {
    this.bound.push(value);
    return `$${this.#callersParameters + this.bound.length}`;
  }
}
