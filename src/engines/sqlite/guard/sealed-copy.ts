import { type DisclosedColumn, type DisclosedTable, readsValue, sourceOf } from "../../../disclosure/disclosure.ts";
import { isKey } from "../../../disclosure/source-schema.ts";
import { isPseudonym } from "../../../masks/mask.ts";
import { quoteName } from "../dialect.ts";
import { prepareCommand, rowsOf, unguessableName } from "../file/driver.ts";
import { ownerExpression } from "./owner-sql.ts";
import { projectColumn, valueOrder } from "./projection.ts";
import { readsClock } from "./reads-clock.ts";
import { areComparedAsText, collationsOf, readStorage, type StoredTable } from "./storage.ts";
import { summarySelect } from "./summary.ts";
import { bindVariables, refuseGuessing, type Variables } from "./variables.ts";
import { viewOrder } from "./view-order.ts";

const CLOCK_COPY_LIFETIME_MS = 1000;

/** What a copy needs to compare a column's values as the source would. */
interface Field {
  readonly column: DisclosedColumn;
  readonly name: string;
  readonly type: string;
  readonly collation: string;
  /** An expression takes the affinity of what it is compared with. A column without a type does not. */
  readonly hasNoAffinity: boolean;
}

/** By the name of the disclosed column. A column whose mask gives one value in every row is not stored. */
type Fields = ReadonlyMap<string, Field>;

/**
 * A table's visible rows with their masks applied, in an order that disclosed values alone decide. It is safe by
 * construction: on twin databases the copies are the same.
 */
export interface SealedCopy {
  /** Gives the disclosed columns, in their order. */
  readonly select: string;
  readonly rootPages: readonly number[];
  isFresh(maxStalenessMs: number): boolean;
  drop(): void;
}

/** Call inside `changeTemp`, with no masked view in place: the owner's SQL must see the source's tables. */
export function sealCopy(stored: StoredTable, variables: Variables): SealedCopy {
  const { table, source } = stored;
  const { database, dataVersion } = source.file;
  const copy = unguessableName();
  const builtAt = performance.now();
  const lifetimeMs = readsClock(sourceOf(table), source) ? CLOCK_COPY_LIFETIME_MS : Number.POSITIVE_INFINITY;
  const drop = (): void => database.exec(`DROP TABLE IF EXISTS temp.${copy}`);

  const fields = describeFields(stored, copy, selectOf(stored, copy, "1"));
  try {
    fill(stored, copy, fields, variables);
  } catch (error) {
    drop();
    throw error;
  }
  createIndexes(stored, copy, fields);

  const columns = table.columns.map((column) => {
    const field = fields.get(column.name);
    if (!field) return projectColumn(stored, column);
    // `+` takes the affinity away again. It also keeps a join from indexing the column, so only numbers get it.
    const numbers = `SELECT 1 FROM temp.${copy} WHERE typeof(${field.name}) IN ('integer', 'real') LIMIT 1`;
    return field.hasNoAffinity && rowsOf(database, numbers).length > 0 ? `+${field.name}` : field.name;
  });
  const pages = "SELECT rootpage FROM temp.sqlite_schema WHERE tbl_name = ?";
  return {
    select: `SELECT ${columns} FROM temp.${copy}`,
    rootPages: rowsOf<{ rootpage: number }>(database, pages, copy).map(({ rootpage }) => rootpage),
    isFresh(maxStalenessMs) {
      const age = performance.now() - builtAt;
      return age < maxStalenessMs || (dataVersion === source.file.dataVersion && age <= lifetimeMs);
    },
    drop,
  };
}

/** What the copy holds, in no order, if `condition` is the row filter. Its columns are called `copy_0` and so on. */
function selectOf(stored: StoredTable, copy: string, condition: string): string {
  const { table, source } = stored;
  const { summary } = table;
  if (!summary) {
    const kept = table.columns.filter(readsValue);
    return rowsOfSource(stored, kept, (_, at) => `${copy}_${at}`, condition);
  }
  const input = { table: summary.input, source, storage: readStorage(source, summary.input) };
  return summarySelect(summary, copy, (nameOf) => rowsOfSource(input, summary.input.columns, nameOf, condition));
}

function rowsOfSource(
  stored: StoredTable,
  columns: readonly DisclosedColumn[],
  nameOf: (column: DisclosedColumn, at: number) => string,
  condition: string,
): string {
  const { table, source, storage } = stored;
  const projected = columns.map((column, at) => `${projectColumn(stored, column)} AS ${nameOf(column, at)}`);
  const unindexed = storage.unsafeToPlan === "always" && table.rows === undefined ? "NOT INDEXED" : "";
  return `SELECT ${projected.join() || "NULL"} FROM ${source.relationSql(table.name)} ${storage.avoidIndexes ?? unindexed} WHERE ${condition}`;
}

/** CREATE TABLE AS gives each column the affinity of its expression, STRICT's ANY included, but no collation. */
function describeFields({ table, source }: StoredTable, copy: string, select: string): Fields {
  source.database.exec(`CREATE TEMP TABLE ${copy} AS ${select} LIMIT 0`);
  const types = rowsOf<{ name: string; type: string }>(source.database, `PRAGMA temp.table_info(${copy})`);
  source.database.exec(`DROP TABLE temp.${copy}`);
  const names = types.map(({ name }) => quoteName(name));
  // The OFFSET keeps SQLite from flattening the subquery, so that each column is compared once and in its turn.
  const whole = `(${select} LIMIT -1 OFFSET 0)`;
  const collations = collationsOf(source, whole, names);
  const comparedAsText = areComparedAsText(source, whole, names);
  return new Map(
    table.columns.filter(readsValue).map((column, at) => {
      const collation = (column.mask ? undefined : collations?.[at]) ?? "BINARY";
      const type = types[at]?.type ?? "";
      const hasNoAffinity = type === "" && comparedAsText[at] === true;
      return [column.name, { column, name: `${copy}_${at}`, type, collation, hasNoAffinity }];
    }),
  );
}

function fill(stored: StoredTable, copy: string, fields: Fields, variables: Variables): void {
  const { table, source, storage } = stored;
  const leading = joinColumnOf(table);
  const publicRowidAlias = leading ? undefined : storage.publicRowidAlias;
  const definitions = [...fields.values()].map(({ column, name, type, collation }) =>
    column.name === publicRowidAlias ? `${name} INTEGER PRIMARY KEY` : `${name} ${type} COLLATE ${collation}`,
  );
  const keyRank = ({ column }: Field): number =>
    column === leading ? 0 : column.primaryKeyPosition || Number.MAX_SAFE_INTEGER;
  const order = [
    ...viewOrder(table, source).terms.map(({ column, direction }) => fields.get(column.name)?.name + direction),
    ...valueOrder([...fields.values()].sort((left, right) => keyRank(left) - keyRank(right))),
  ];
  const orderBy = publicRowidAlias === undefined && order.length > 0 ? `ORDER BY ${order}` : "";
  const condition = ownerExpression(table.rows ?? "1");
  refuseGuessing(source, sourceOf(table), condition, variables);
  const filter = bindVariables(condition, variables);

  source.database.exec(`CREATE TEMP TABLE ${copy} (${definitions.join() || "nothing_varies"})`);
  // The OFFSET keeps SQLite from flattening the subquery, so that each mask is computed once and not again for the sort.
  const rows = `SELECT * FROM (${selectOf(stored, copy, filter.sql)} LIMIT -1 OFFSET 0) ${orderBy}`;
  prepareCommand(source.database, `INSERT INTO temp.${copy} ${rows}`).run(...filter.values);
}

function createIndexes({ table, source, storage }: StoredTable, copy: string, fields: Fields): void {
  const rowid = joinColumnOf(table) && storage.publicRowidAlias;
  const singles = table.columns.filter(({ name, mask }) => isPseudonym(mask) || name === rowid);
  const keys = [...storage.publicIndexes, ...singles.map(({ name }) => [{ name, collation: "BINARY" }])];
  for (const [at, key] of keys.entries()) {
    const columns = key.map(({ name, collation }) => `${fields.get(name)?.name} COLLATE ${collation}`);
    source.database.exec(`CREATE INDEX temp.${copy}_index${at} ON ${copy} (${columns})`);
  }
}

/**
 * The pseudonym column that is most likely to be a join key. Two copies that are sorted by it join
 * without jumping about, which is three times as fast.
 */
function joinColumnOf({ columns, foreignKeys, rows, sealed }: DisclosedTable): DisclosedColumn | undefined {
  if (sealed || rows !== undefined) return undefined;
  const pseudonyms = columns.filter(({ mask }) => isPseudonym(mask));
  return pseudonyms.find((column) => isKey({ foreignKeys }, column)) ?? pseudonyms.at(-1);
}
