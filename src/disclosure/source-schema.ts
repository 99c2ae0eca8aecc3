import type { Family } from "../sql/type-families.ts";

/** The database's whole structure, hidden parts included. It never reaches a caller. */
export interface SourceSchema {
  /** Changes whenever anything below does. */
  readonly version: string;
  readonly relations: readonly SourceRelation[];
  /** The schema that the connection itself means by a bare name, if that is not the engine's default. */
  readonly usualSchema?: string;
  /** The functions and operators that may read more than their arguments, by their bare names in lower case. */
  readonly untracedCode?: ReadonlySet<string>;
}

export interface SourceRelation {
  /** As a policy writes it: `table`, or `schema.table` outside the default schema. */
  readonly name: string;
  /** The same relation in SQL, quoted. */
  readonly sqlName: string;
  /** Set on a table that others inherit from: its own rows in SQL. Its keys hold among those alone. */
  readonly withoutHeirs?: string;
  /** `virtual`: its rows come from elsewhere (an extension, another server). `backing`: it stores a virtual table. */
  readonly kind: "table" | "view" | "virtual" | "backing";
  readonly comment?: string;
  readonly columns: readonly SourceColumn[];
  readonly foreignKeys: readonly ForeignKey[];
  /** Everything the rows derive from, through any depth of views. `unknown` when the engine cannot tell. */
  readonly reads?: readonly RelationRead[] | "unknown";
  /** Set on a partition: the table that it is a part of. */
  readonly partitionOf?: string;
  /** Set when the database itself may leave rows out for the connected role, as row security does. */
  readonly withholdsRows?: boolean;
  /** Another relation, which the engine's own shell would take this name for. */
  readonly shadowedBy?: string;
  /** Set when the relation exists but cannot be queried, such as a view over a dropped table. */
  readonly broken?: string;
  /** Set on SQLite's full-text tables. */
  readonly fullText?: FullTextIndex;
  /** Set on a view that needs this collation, which the engine lacks. */
  readonly lacksCollation?: string;
  /**
   * Set on a view that needs a collation or function which SQLite does not give every view, and on a table that is only
   * named like a backing table. The open form leaves it out.
   */
  readonly needsListing?: boolean;
}

export interface FullTextIndex {
  readonly module: "fts3" | "fts4" | "fts5";
  /** Where the indexed text is kept. `key` is the column of that table which gives the rowid. */
  readonly content: "own" | "none" | "unknown" | { readonly table: string; readonly key: string };
  readonly triggers?: readonly FillingTrigger[];
}

/** A trigger that names a full-text table, and so may decide what its index holds. */
export interface FillingTrigger {
  readonly name: string;
  /** The table or view that it is on. */
  readonly on: string;
  /** Those of that table which it watches, or reads from the changed row. */
  readonly columns: readonly string[];
  /** The tables and views that its condition and body name. */
  readonly tables: readonly string[];
}

export interface RelationRead {
  readonly relation: string;
  readonly columns: readonly string[];
}

export type Affinity = "INTEGER" | "REAL" | "NUMERIC" | "TEXT" | "BLOB";

export interface SourceColumn {
  readonly name: string;
  readonly type: string;
  readonly family: Family;
  /** As schema replies give it, in SQLite's terms on every engine. */
  readonly affinity: Affinity;
  readonly nullable: boolean;
  /** From 1; 0 outside the primary key. */
  readonly primaryKeyPosition: number;
  readonly comment?: string;
  /** For a generated column: the columns of its own table that it derives from, directly or not. */
  readonly generatedFrom?: readonly string[];
  /** On a server: the catalog's name for the built-in type, under any domain. */
  readonly baseType?: string;
  /** Set when the connected account may not select it. */
  readonly isUnreadable?: boolean;
  /** Set when a condition on it lets the engine skip whole files. */
  readonly isPartitionKey?: boolean;
  /** Set when the type has no min and max. */
  readonly unordered?: boolean;
  /** For text on a server: the collation, on PostgreSQL after a cast, under which other text compares as this column does. */
  readonly comparedAs?: string;
  /** Set on an enum, and on a domain or array of one. Replies take it through `publicEnumOf`. */
  readonly enumeration?: Enumeration;
}

export interface Enumeration {
  readonly schema: string;
  readonly name: string;
  readonly sqlName: string;
  /** In the type's own order. */
  readonly labels: readonly string[];
  /** Set where the labels belong to a column, and no query can list them. `schema` is then the column's table. */
  readonly isOfOneColumn?: boolean;
}

export interface ForeignKey {
  readonly referencedTable: string;
  /** More than one in a composite key. */
  readonly pairs: readonly { readonly column: string; readonly referencedColumn: string }[];
  /** Set on one of the policy's `references`, which the database does not enforce. */
  readonly isFromPolicy?: boolean;
  /** Set when the parent is not known to have each value only once. */
  readonly mayRepeat?: boolean;
}

export type HasKeys = Pick<SourceRelation, "foreignKeys">;

/** For what lists keys column by column. A join must use whole keys. */
export function keyColumnsOf({ foreignKeys }: HasKeys): (ForeignKey["pairs"][number] & { referencedTable: string })[] {
  return foreignKeys.flatMap(({ referencedTable, pairs }) => pairs.map((pair) => ({ ...pair, referencedTable })));
}

/** True for a column of a foreign key. */
export function isReference({ foreignKeys }: HasKeys, column: string): boolean {
  return foreignKeys.some(({ pairs }) => pairs.some((pair) => pair.column === column));
}

/** The same, but not for the policy's `references`, which must uncover nothing. */
export function isDeclaredReference({ foreignKeys }: HasKeys, column: string): boolean {
  return isReference({ foreignKeys: foreignKeys.filter(({ isFromPolicy }) => !isFromPolicy) }, column);
}

/** In the key's own order. */
export function primaryKeyOf<Column extends Pick<SourceColumn, "primaryKeyPosition">>(
  columns: readonly Column[],
): Column[] {
  return columns
    .filter(({ primaryKeyPosition }) => primaryKeyPosition > 0)
    .sort((left, right) => left.primaryKeyPosition - right.primaryKeyPosition);
}

/** The primary key, if it is one column. */
export function soleKeyOf<Column extends Pick<SourceColumn, "primaryKeyPosition">>(
  columns: readonly Column[],
): Column | undefined {
  const key = primaryKeyOf(columns);
  return key.length === 1 ? key[0] : undefined;
}

/** True for a column of the primary key or of a foreign key. */
export function isKey(table: HasKeys, column: Pick<SourceColumn, "name" | "primaryKeyPosition">): boolean {
  return column.primaryKeyPosition > 0 || isReference(table, column.name);
}
