import type { DisclosedColumn, DisclosedTable } from "../../../disclosure/disclosure.ts";
import { readsValue } from "../../../disclosure/disclosure.ts";
import { isReference } from "../../../disclosure/source-schema.ts";
import { columnSql } from "../../../guard/column-sql.ts";
import { quoteName } from "../dialect.ts";
import { prepareCommand, rowsOf, unguessableName } from "../file/driver.ts";
import { ownerExpression } from "./owner-sql.ts";
import { columnWriter, valueOrder } from "./projection.ts";
import { readsClock } from "./reads-clock.ts";
import type { Source } from "./source.ts";
import { areComparedAsText, collationsOf, type Storage } from "./storage.ts";
import { bindVariables, refuseGuessing } from "./variables.ts";
import { viewOrder } from "./view-order.ts";

const CLOCK_COPY_LIFETIME_MS = 1000;

/** What a copy needs to compare a column's values as the source would. */
interface Field {
  readonly name: string;
  readonly type: string;
  readonly collation: string;
  /** An expression takes the affinity of what it is compared with. A column without a type does not. */
  readonly hasNoAffinity: boolean;
}

/**
 * A table's visible rows with their masks applied, in an order that disclosed values alone decide. It is safe by
 * construction: on twin databases the copies are the same.
 */
export class SealedCopy {
  /** Gives the disclosed columns, in their order. */
  readonly select: string;
  readonly rootPages: readonly number[];
  readonly #name = unguessableName();
  readonly #source: Source;
  readonly #table: DisclosedTable;
  readonly #storage: Storage;
  /** The columns whose values vary. */
  readonly #fields = new Map<DisclosedColumn, Field>();
  readonly #builtAt = performance.now();
  readonly #dataVersion: number;
  readonly #readsClock: boolean;

  /** Call inside `changeTemp`, with none of our views in place: the owner's SQL must see the source's tables. */
  constructor(source: Source, table: DisclosedTable, storage: Storage, variables: Readonly<Record<string, string>>) {
    this.#source = source;
    this.#table = table;
    this.#storage = storage;
    this.#dataVersion = source.file.dataVersion;
    this.#readsClock = readsClock(table, source);

    const varying = table.columns.filter(readsValue);
    const projected = varying.map(
      (column, at) => `${columnSql(column, columnWriter(source, storage))} AS ${this.#name}_${at}`,
    );
    const unindexed = storage.unsafeToPlan === "always" && table.rows === undefined ? "NOT INDEXED" : "";
    const select = `SELECT ${projected.join() || "NULL"} FROM ${source.schemaName}.${table.sqlName} ${unindexed}`;
    this.#describeFields(varying, select);
    try {
      this.#fill(select, variables);
    } catch (error) {
      this.drop();
      throw error;
    }
    this.#index();
    const columns = table.columns.map((column) => this.#columnSql(column));
    this.select = `SELECT ${columns} FROM temp.${this.#name}`;
    const pages = "SELECT rootpage FROM temp.sqlite_schema WHERE tbl_name = ?";
    this.rootPages = rowsOf<{ rootpage: number }>(source.database, pages, this.#name).map(({ rootpage }) => rootpage);
  }

  isFresh(maxStalenessMs: number): boolean {
    const age = performance.now() - this.#builtAt;
    const isCurrent = this.#dataVersion === this.#source.file.dataVersion;
    return age < maxStalenessMs || (isCurrent && !(this.#readsClock && age > CLOCK_COPY_LIFETIME_MS));
  }

  drop(): void {
    this.#source.database.exec(`DROP TABLE IF EXISTS temp.${this.#name}`);
  }

  /** `+` gives an expression back its lack of affinity. Only numbers need that, and it keeps a join from indexing them. */
  #columnSql(column: DisclosedColumn): string {
    const field = this.#fields.get(column);
    if (!field) return columnSql(column, columnWriter(this.#source, this.#storage));
    const numbers = `SELECT 1 FROM temp.${this.#name} WHERE typeof(${field.name}) IN ('integer', 'real') LIMIT 1`;
    return field.hasNoAffinity && rowsOf(this.#source.database, numbers).length > 0 ? `+${field.name}` : field.name;
  }

  /** CREATE TABLE AS gives each column the affinity of its expression, STRICT's ANY included, but no collation. */
  #describeFields(varying: readonly DisclosedColumn[], select: string): void {
    const { database } = this.#source;
    database.exec(`CREATE TEMP TABLE ${this.#name} AS ${select} LIMIT 0`);
    const types = rowsOf<{ name: string; type: string }>(database, `PRAGMA temp.table_info(${this.#name})`);
    this.drop();
    const names = types.map(({ name }) => quoteName(name));
    // The OFFSET keeps the subquery whole, so that each column is compared once and in its turn.
    const whole = `(${select} LIMIT -1 OFFSET 0)`;
    const collations = collationsOf(this.#source, whole, names);
    const comparedAsText = areComparedAsText(this.#source, whole, names);
    for (const [at, column] of varying.entries()) {
      const name = `${this.#name}_${at}`;
      const collation = column.mask ? undefined : collations?.[at];
      const type = types[at]?.type ?? "";
      const hasNoAffinity = type === "" && comparedAsText[at] === true;
      this.#fields.set(column, { name, type, collation: collation ?? "BINARY", hasNoAffinity });
    }
  }

  #fill(select: string, variables: Readonly<Record<string, string>>): void {
    const leading = joinColumnOf(this.#table);
    const publicRowidAlias = leading ? undefined : this.#storage.publicRowidAlias;
    const fields = [...this.#fields];
    const definitions = fields.map(([column, { name, type, collation }]) =>
      column.name === publicRowidAlias ? `${name} INTEGER PRIMARY KEY` : `${name} ${type} COLLATE ${collation}`,
    );
    const keyRank = (column: DisclosedColumn): number =>
      column === leading ? 0 : column.primaryKeyPosition || Number.MAX_SAFE_INTEGER;
    const keyFirst = fields.toSorted(([left], [right]) => keyRank(left) - keyRank(right)).map(([, field]) => field);
    const order = [
      ...viewOrder(this.#table, this.#source).terms.map((term) => this.#fields.get(term.column)?.name + term.direction),
      ...valueOrder(keyFirst),
    ];
    const orderBy = publicRowidAlias === undefined && order.length > 0 ? `ORDER BY ${order}` : "";
    const condition = ownerExpression(this.#table.rows ?? "1");
    refuseGuessing(this.#source, this.#table.sqlName, condition, variables);
    const filter = bindVariables(condition, variables);

    const { database } = this.#source;
    database.exec(`CREATE TEMP TABLE ${this.#name} (${definitions.join() || "nothing_varies"})`);
    // The OFFSET keeps the subquery whole, so that each mask is computed once and not again for the sort.
    const rows = `SELECT * FROM (${select} WHERE ${filter.sql} LIMIT -1 OFFSET 0) ${orderBy}`;
    prepareCommand(database, `INSERT INTO temp.${this.#name} ${rows}`).run(...filter.values);
  }

  #index(): void {
    const fields = new Map([...this.#fields].map(([column, field]) => [column.name, field.name]));
    const { publicIndexes, publicRowidAlias } = this.#storage;
    const rowid = joinColumnOf(this.#table) && publicRowidAlias;
    const singles = this.#table.columns.filter(({ name, mask }) => mask?.kind === "pseudonym" || name === rowid);
    const keys = [...publicIndexes, ...singles.map(({ name }) => [{ name, collation: "BINARY" }])];
    for (const [at, key] of keys.entries()) {
      const columns = key.map(({ name, collation }) => `${fields.get(name)} COLLATE ${collation}`);
      this.#source.database.exec(`CREATE INDEX temp.${this.#name}_index${at} ON ${this.#name} (${columns})`);
    }
  }
}

/**
 * The pseudonym that a whole table is most likely copied to be joined on. Two copies that are sorted by it join
 * without jumping about, which is three times as fast.
 */
function joinColumnOf({ columns, foreignKeys, rows, sealed }: DisclosedTable): DisclosedColumn | undefined {
  if (sealed || rows !== undefined) return undefined;
  const pseudonyms = columns.filter(({ mask }) => mask?.kind === "pseudonym");
  const isKey = ({ name, primaryKeyPosition }: DisclosedColumn): boolean =>
    primaryKeyPosition > 0 || isReference({ foreignKeys }, name);
  return pseudonyms.find(isKey) ?? pseudonyms.at(-1);
}
