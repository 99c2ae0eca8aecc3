import type {
  Affinity,
  ForeignKey,
  FullTextIndex,
  SourceColumn,
  SourceRelation,
  SourceSchema,
} from "../../../disclosure/source-schema.ts";
import { messageOf } from "../../../errors.ts";
import { listsBy } from "../../../lists-by-key.ts";
import { isWord, withDepth } from "../../../sql/tokens.ts";
import { familyOf } from "../../../sql/type-families.ts";
import { quoteName, sqliteDialect } from "../dialect.ts";
import type { CatalogEntry } from "../file/attachment.ts";
import { isStatementFault, rowsOf, unguessableName } from "../file/driver.ts";
import type { Source } from "../guard/source.ts";
import { foldCase, tokenize } from "../tokens.ts";
import { fullTextIndexOf } from "./full-text.ts";
import { generatedSources } from "./generated-columns.ts";
import { triggersNaming } from "./triggers.ts";
import { traceView } from "./view-lineage.ts";

type ColumnRow = { name: string; type: string; notnull: number; pk: number; hidden: number };
type ForeignKeyRow = { id: number; seq: number; table: string; from: string; to: string | null };
const VIRTUAL_TABLE_HIDDEN = 1;

export function readSchema(source: Source): SourceSchema {
  const entries = [...source.catalog.values()].filter(
    ({ type, name }) => type !== "index" && !sqliteDialect.isCatalog(name),
  );
  const described = entries.map((entry) => describe(source, entry));
  const byName = new Map(described.map((relation) => [foldCase(relation.name), relation]));
  const backing = backingTables(source, described);
  const tableAtPage = new Map([...source.catalog.values()].map((entry) => [entry.rootpage, entry.tbl_name]));
  const relations = described.map((relation): SourceRelation => {
    if (relation.broken) return relation;
    if (relation.kind === "view") return withDetails(relation, () => traceView(relation, source, byName, tableAtPage));
    return {
      ...relation,
      ...(backing.has(relation.name) &&
        (onlySeemsBacking(source, relation.name) ? { needsListing: true } : { kind: "backing" })),
      foreignKeys: foreignKeysOf(source, relation, byName),
      ...fullTextOf(source, relation, byName),
    };
  });
  return { version: source.file.version, relations };
}

function describe(source: Source, { type, name, rootpage, sql }: CatalogEntry): SourceRelation {
  const kind = type === "view" ? "view" : rootpage === 0 ? "virtual" : "table";
  return withDetails({ name, sqlName: quoteName(name), kind, columns: [], foreignKeys: [] }, () => {
    const rewritten = source.rewrittenView(name);
    if (rewritten?.lostName) {
      const { collation, lostName } = rewritten;
      return {
        broken: `it needs the collation ${collation}, which only your application has, and so cannot use ${lostName} here. Name another column, such as the primary key.`,
      };
    }
    const rows = rewritten ? columnsOfSelect(source, rewritten.select) : source.pragma<ColumnRow>("table_xinfo", name);
    if (rows.length === 0) return { broken: "it says main.TABLE. Define it without the prefix." };
    return { columns: toColumns(rows, sql ?? ""), lacksCollation: rewritten?.collation };
  });
}

function columnsOfSelect(source: Source, select: string): ColumnRow[] {
  const view = unguessableName();
  let rows: ColumnRow[] = [];
  source.changeTemp(() => {
    source.database.exec(`CREATE TEMP VIEW ${view} AS ${select}`);
    try {
      rows = rowsOf(source.database, `PRAGMA temp.table_xinfo(${view})`);
    } finally {
      source.database.exec(`DROP VIEW temp.${view}`);
    }
  });
  return rows;
}

function fullTextIndexIn(source: Source, name: string): FullTextIndex | undefined {
  return fullTextIndexOf(source.catalog.get(foldCase(name))?.sql ?? "");
}

/** SQLite takes any `e_content` for a part of `e`, although an external-content table has no such part. */
function onlySeemsBacking(source: Source, name: string): boolean {
  const [, owner] = /^(.*)_content$/is.exec(name) ?? [];
  return owner !== undefined && typeof fullTextIndexIn(source, owner)?.content === "object";
}

/** An external-content table reads its columns, and its key, from another. */
function fullTextOf(
  source: Source,
  table: SourceRelation,
  relations: ReadonlyMap<string, SourceRelation>,
): Pick<SourceRelation, "fullText" | "reads"> {
  const index = fullTextIndexIn(source, table.name);
  if (!index) return {};
  const fullText = { ...index, triggers: triggersNaming(source, table.name) };
  const { content } = fullText;
  const other = typeof content === "string" ? undefined : relations.get(foldCase(content.table));
  if (!other || typeof content === "string") return { fullText };
  const names = new Set([content.key, ...table.columns.map(({ name }) => name)].map(foldCase));
  const columns = other.columns.flatMap(({ name }) => (names.has(foldCase(name)) ? name : []));
  return { fullText, reads: [{ relation: other.name, columns }] };
}

/** A relation that SQLite cannot compile is marked as broken, so that the others stay usable. */
function withDetails(relation: SourceRelation, read: () => Partial<SourceRelation>): SourceRelation {
  try {
    return { ...relation, ...read() };
  } catch (error) {
    if (!isStatementFault(error)) throw error;
    return { ...relation, broken: messageOf(error) };
  }
}

function toColumns(allRows: readonly ColumnRow[], definition: string): SourceColumn[] {
  const rows = allRows.filter(({ hidden }) => hidden !== VIRTUAL_TABLE_HIDDEN);
  const generated = rows.filter(({ hidden }) => hidden > 0).map(({ name }) => name);
  const names = rows.map(({ name }) => name);
  const sources = generated.length > 0 ? generatedSources(definition, names, generated) : undefined;
  const hasOneKeyColumn = rows.filter(({ pk }) => pk > 0).length === 1;
  return rows.map(({ name, type, notnull, pk }) => ({
    name,
    type,
    family: familyOf(type),
    affinity: /^any$/i.test(type) && isStrict(definition) ? "BLOB" : affinityOf(type),
    nullable: notnull === 0 && !(pk > 0 && hasOneKeyColumn && /^integer$/i.test(type)),
    primaryKeyPosition: pk,
    generatedFrom: sources?.get(name),
  }));
}

function isStrict(definition: string): boolean {
  const outermost = withDepth(tokenize(definition)).filter(({ depth }) => depth === 0);
  return outermost.slice(outermost.findIndex(({ text }) => text === ")")).some((token) => isWord(token, "strict"));
}

/** https://sqlite.org/datatype3.html#determination_of_column_affinity */
function affinityOf(type: string): Affinity {
  if (/int/i.test(type)) return "INTEGER";
  if (/char|clob|text/i.test(type)) return "TEXT";
  if (type === "" || /blob/i.test(type)) return "BLOB";
  return /real|floa|doub/i.test(type) ? "REAL" : "NUMERIC";
}

/** A virtual table's module knows its backing tables. Where the module is missing, any `name_…` table may be one. */
function backingTables(source: Source, relations: readonly SourceRelation[]): Set<string> {
  const virtual = relations.filter(({ kind }) => kind === "virtual");
  if (virtual.length === 0) return new Set();
  const listed = rowsOf<{ name: string; type: string }>(source.database, `PRAGMA ${source.schemaName}.table_list`);
  const prefixes = virtual.filter(({ broken }) => broken).map(({ name }) => foldCase(`${name}_`));
  const isBacking = ({ name, type }: { name: string; type: string }): boolean =>
    type === "shadow" || (type === "table" && prefixes.some((prefix) => foldCase(name).startsWith(prefix)));
  return new Set(listed.filter(isBacking).map(({ name }) => name));
}

/** SQLite keeps the names as the key spelled them, and keeps keys to tables that do not exist. */
function foreignKeysOf(
  source: Source,
  table: SourceRelation,
  relations: ReadonlyMap<string, SourceRelation>,
): ForeignKey[] {
  const rows = source.pragma<ForeignKeyRow>("foreign_key_list", table.name);
  // The last key that was declared has the id 0.
  return [...listsBy(rows, ({ id }) => id).values()].reverse().flatMap((columns) => {
    const parent = relations.get(foldCase(columns[0]?.table ?? ""));
    const pairs = columns.flatMap(({ seq, from, to }) => {
      const referenced = parent?.columns.find(({ name, primaryKeyPosition }) =>
        to === null ? primaryKeyPosition === seq + 1 : foldCase(name) === foldCase(to),
      );
      return referenced ? { column: from, referencedColumn: referenced.name } : [];
    });
    if (!parent || pairs.length === 0) return [];
    const targets = pairs.map(({ referencedColumn }) => referencedColumn);
    return { referencedTable: parent.name, pairs, ...(!areUnique(source, parent, targets) && { mayRepeat: true }) };
  });
}

/** SQLite takes a key to any columns, and objects only when it is asked to enforce it. */
function areUnique(source: Source, { name, columns }: SourceRelation, names: readonly string[]): boolean {
  const areAmong = (key: readonly { name: string }[]): boolean =>
    key.length > 0 && key.every((column) => names.includes(column.name));
  return (
    areAmong(columns.filter(({ primaryKeyPosition }) => primaryKeyPosition > 0)) ||
    source
      .pragma<{ name: string; unique: number; partial: number }>("index_list", name)
      .some((index) => index.unique && !index.partial && areAmong(source.pragma("index_info", index.name)))
  );
}
