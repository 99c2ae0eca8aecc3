import { isKey, type SourceColumn, type SourceRelation } from "../../../disclosure/source-schema.ts";
import { asConfigError, Refusal } from "../../../errors.ts";
import type { UnmaskedReader } from "../../unmasked-reader.ts";
import { FOLDED_PSEUDONYM, type TableVerdict } from "./verdict.ts";
import { KINDS } from "./vocabulary/kinds.ts";

/** Where the database takes `Ada` and `ada` for one value, so must their pseudonym, and where a key does not, it must not. Edits `table`. */
export async function noteCaseBlindColumns(reader: UnmaskedReader, table: TableVerdict): Promise<void> {
  const { relation, columns } = table;
  const referenced = reader.schema.relations
    .flatMap(({ foreignKeys }) => foreignKeys.filter(({ referencedTable }) => referencedTable === relation.name))
    .flatMap(({ pairs }) => pairs.map(({ referencedColumn }) => referencedColumn));
  for (const column of relation.columns) {
    const verdict = columns.get(column.name);
    if (!verdict?.mask) continue;
    if (verdict.kind === KINDS.email) {
      const isTarget = column.primaryKeyPosition > 0 || referenced.includes(column.name);
      if (isTarget && (await foldingMerges(reader, relation, column))) {
        columns.set(column.name, { ...verdict, mask: "pseudonym", needsCase: true });
      }
      continue;
    }
    // A masked key gets a pseudonym later, whatever its mask is now.
    const mayGetPseudonym = verdict.mask === "pseudonym" || isKey(relation, column) || referenced.includes(column.name);
    if (!mayGetPseudonym || !(await ignoresCase(reader, relation, column))) continue;
    const mask = verdict.mask === "pseudonym" ? FOLDED_PSEUDONYM : verdict.mask;
    columns.set(column.name, { ...verdict, mask, ignoresCase: true });
  }
}

/** A join on such a key would then count rows twice. */
async function foldingMerges(
  reader: UnmaskedReader,
  { sqlName }: SourceRelation,
  column: SourceColumn,
): Promise<boolean> {
  const name = reader.dialect.quoteName(column.name);
  return isTrue(reader, `SELECT count(DISTINCT ${name}) > count(DISTINCT lower(trim(${name}))) FROM ${sqlName}`);
}

/** Asks the engine, since a collation's name need not tell. The union gives `A` the column's type and collation, and reads no row. */
async function ignoresCase(
  reader: UnmaskedReader,
  { sqlName }: SourceRelation,
  column: SourceColumn,
): Promise<boolean> {
  // Off the search path, its operators are not the ones that a query gets.
  if (/(^|\.)citext$/.test(column.type)) return true;
  if (column.family !== "text") return false;
  const typed = `SELECT ${reader.dialect.quoteName(column.name)} AS letter FROM ${sqlName} WHERE 1 = 0 UNION ALL SELECT 'A'`;
  return isTrue(reader, `SELECT letter = 'a' FROM (${typed}) AS typed`);
}

async function isTrue(reader: UnmaskedReader, sql: string): Promise<boolean> {
  try {
    const { rows } = await reader.query(sql);
    return Boolean(rows[0]?.[0]);
  } catch (error) {
    // Such as an enum, for which `A` is no value. Only a database that is locked or gone is a reason to stop.
    if (error instanceof Refusal && error.code !== "DATABASE_UNAVAILABLE") return false;
    throw asConfigError(error);
  }
}
