import type { DisclosedColumn, DisclosedTable } from "../../../disclosure/disclosure.ts";
import type { Scope } from "../../engine.ts";
import { hmacPads } from "../../pseudonym.ts";
import { quoteName } from "../names.ts";
import type { Catalog, Column, Relation } from "../schema/catalog.ts";
import { DATES, FLOATS, INTEGERS, scalarOf } from "../schema/types.ts";
import type { Value } from "../wire/client.ts";
import { maskSql } from "./mask-sql.ts";
import { type OwnerExpression, ownerExpression } from "./owner-sql.ts";

/** The only operators that the planner tries on their statistics are comparisons, which no value makes fail. */
const SAFE_TO_ESTIMATE = [...INTEGERS, ...FLOATS, ...DATES, "numeric", "bool", "uuid", "enum"];

/** Writes the subqueries that stand in for tables. The one place where masks and row filters are applied. */
export class Projections {
  /** The key and the variables. Their parameters are numbered after the caller's, out of the caller's reach. */
  readonly values: Value[] = [];
  readonly ownerExpressions: OwnerExpression[] = [];
  readonly #scope: Scope;
  readonly #catalog: Catalog;
  readonly #callersParameters: number;
  #pads: string[] | undefined;

  constructor(scope: Scope, catalog: Catalog, callersParameters: number) {
    this.#scope = scope;
    this.#catalog = catalog;
    this.#callersParameters = callersParameters;
  }

  /** `lookups` are conditions on `alias` that no value can make fail. They may run on hidden rows, to use an index. */
  of(table: DisclosedTable, alias: string, withHeirs: boolean, lookups: readonly string[]): string {
    const relation = this.#catalog.relationOf(table);
    const columns = table.columns.map((column) => `${this.#column(column, relation)} AS ${quoteName(column.name)}`);
    const filter = table.rows === undefined ? "" : ` WHERE ${this.#filter(table.rows, table, relation)}`;
    const masked = `(SELECT ${columns} FROM ${withHeirs ? "" : "ONLY "}${relation.sqlName}${filter})`;
    // A view or a foreign table may leave rows out by itself.
    if (filter === "" && relation.kind !== "v" && relation.kind !== "f") return masked;

    // OFFSET 0 keeps the caller's conditions from running before the filter, where an error would tell of a hidden
    // row. The planner would still try them on the column's statistics, hidden rows' values among them; COALESCE
    // makes it lose that trail.
    const outputs = table.columns.map(({ name }) => {
      const stored = relation.columns.get(name);
      const isSafe = stored && SAFE_TO_ESTIMATE.includes(scalarOf(stored.type));
      return isSafe ? quoteName(name) : `COALESCE(${quoteName(name)}) AS ${quoteName(name)}`;
    });
    const where = lookups.length > 0 ? ` WHERE ${lookups.join(" AND ")}` : "";
    return `(SELECT ${outputs} FROM ${masked} AS ${quoteName(alias)}${where} OFFSET 0)`;
  }

  #column({ name, mask, computed }: DisclosedColumn, relation: Relation): string {
    if (computed !== undefined) return this.#owners(computed, relation).sql;
    const { type } = relation.columns.get(name) as Column;
    const raw = `${quoteName(relation.name)}.${quoteName(name)}`;
    if (mask) return maskSql(mask, raw, type, () => this.#padParameters());
    // No value of these types may reach the caller's SQL: a literal beside a regclass is looked up in the catalog.
    const plain = type.base === "oid" ? "int8" : /^(reg|aclitem)/.test(type.base) && "text";
    return plain ? `${raw}::${plain}${type.isArray ? "[]" : ""}` : raw;
  }

  /** A join on a masked column would sort or group the rows by it. Under IS TRUE the filter stays a test of each row. */
  #filter(written: string, table: DisclosedTable, relation: Relation): string {
    const { sql, mayJoin, names } = this.#owners(written, relation);
    const readsMasked = table.columns.some(({ name, mask }) => mask && (names.has(name) || names.has("*")));
    return mayJoin && readsMasked ? `${sql} IS TRUE` : sql;
  }

  #owners(written: string, relation: Relation): OwnerExpression {
    // A parameter for each use, so that each takes the type of what it is compared with.
    const bind = (variable: string): string => this.#bind(this.#scope.variables[variable] ?? null);
    const expression = ownerExpression(written, relation, this.#catalog, bind);
    this.ownerExpressions.push(expression);
    return expression;
  }

  #padParameters(): string[] {
    this.#pads ??= hmacPads(this.#scope.pseudonymKey).map((pad) => this.#bind(pad));
    return this.#pads;
  }

  #bind(value: Value): string {
    return `$${this.#callersParameters + this.values.push(value)}`;
  }
}
