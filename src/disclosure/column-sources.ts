import { memoize } from "../memoize.ts";
import type { Dialect } from "../sql/dialect.ts";
import { type DisclosedColumn, type DisclosedTable, tracedReads } from "./disclosure.ts";
import { namedIn } from "./named-in-sql.ts";
import type { SourceRelation, SourceSchema } from "./source-schema.ts";

// For the audit log and the report. It errs towards too many columns, and no query's privacy rests on it.

export interface StoredColumn {
  readonly table: string;
  readonly column: string;
}

interface ColumnSources {
  /** The column itself too, unless it is computed. */
  readonly columns: readonly StoredColumn[];
  /** A function, or a relation whose rows come from elsewhere, may bring in any other column. */
  readonly isUntraced: boolean;
}

interface Database {
  readonly schema: SourceSchema;
  readonly dialect: Dialect;
}

/** Every audited call asks. A disclosed column belongs to one table, under one version of the schema. */
const traced = memoize(trace);
const relationsByName = memoize(({ relations }: SourceSchema) => new Map(relations.map((each) => [each.name, each])));

/** The database's columns behind one of a table, or of a summary's input. */
export function sourcesOf(table: DisclosedTable, column: DisclosedColumn, database: Database): ColumnSources {
  return traced(column, table, database);
}

/** The same, without the column itself. */
export function othersBehind(table: DisclosedTable, column: DisclosedColumn, database: Database): StoredColumn[] {
  const { columns } = sourcesOf(table, column, database);
  return columns.filter((each) => each.table !== table.name || each.column !== column.name);
}

function trace(column: DisclosedColumn, table: DisclosedTable, { schema, dialect }: Database): ColumnSources {
  const relations = relationsByName(schema);
  const found = new Map<SourceRelation, Set<string>>();
  const add = (relation: SourceRelation | undefined, names: readonly string[]): void => {
    if (!relation) return;
    const generatedFrom = relation.columns.flatMap((each) => (names.includes(each.name) && each.generatedFrom) || []);
    found.set(relation, new Set([...(found.get(relation) ?? []), ...names, ...generatedFrom]));
  };

  const own = relations.get(table.name) as SourceRelation;
  const { reads, callsUntracedCode } =
    column.computed === undefined
      ? { reads: [{ relation: own, columns: [column] }], callsUntracedCode: false }
      : namedIn(dialect.tokenize(column.computed), own, schema);
  for (const { relation, columns } of reads) {
    const names = columns.map(({ name }) => name);
    // A subquery may only count the rows of a view, which tells of what the view reads.
    if (names.length > 0 || relation !== own) add(relation, names);
    if (relation.kind !== "table") continue;
    // Partitions and heirs keep a column's name.
    const shared = [...(found.get(relation) ?? [])];
    for (const read of tracedReads(relation)) {
      const inBoth = read.columns.filter((name) => shared.includes(name));
      add(relations.get(read.relation), inBoth);
    }
  }
  // Which of a view's columns comes from which is not known. The loop also visits what it adds.
  for (const relation of found.keys()) {
    if (relation.kind === "table") continue;
    for (const read of tracedReads(relation)) add(relations.get(read.relation), read.columns);
  }

  const isOpaque = ({ kind, reads }: SourceRelation): boolean =>
    reads === "unknown" || kind === "virtual" || kind === "backing";
  return {
    columns: [...found].flatMap(([{ name }, columns]) => [...columns].map((column) => ({ table: name, column }))),
    isUntraced: callsUntracedCode || [...found.keys()].some(isOpaque),
  };
}
