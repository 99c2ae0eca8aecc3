import type { Tokenizer } from "./tokens.ts";

/** What code outside `engines/` needs to know to read or write an engine's SQL. */
export interface Dialect extends Naming {
  readonly name: string;
  /** A sentence or two that teach a model this dialect. */
  readonly guidance: string;
  /** As CAST takes it. */
  readonly textType: string;
  /** What `reveal` shows of a column, and compares with what the owner typed. By default, a cast to `textType`. */
  revealedSql?(column: KeyEnd): string;
  /** The type of what `json_keys` makes of a column that has this one. */
  jsonType(stored: string): string;
  readonly tokenize: Tokenizer;
  /** The operators besides OR that may bind less tightly than AND, in lower case. */
  readonly weakerThanAnd?: readonly string[];
  /** Set if two bare names that differ only in case may mean two tables. */
  readonly bareNamesKeepCase?: boolean;
  /** Set for a cluster: a table may be too large to read to its end just to describe it, and each query is slow to start. */
  readonly hasHugeTables?: boolean;
  /** The built-in ones that a query may call, in lower case. */
  readonly functions: ReadonlySet<string>;
  readonly shorthand: Shorthand;
  quoteName(name: string): string;
  /** The `sqlName` that a relation of this `name` has, or had before it was renamed. */
  sqlNameOf(relation: string): string;
  /** The left of `column IN (SELECT key …)`. It must compare as a foreign key does: by the rules of `key`. */
  referenceSql(column: KeyEnd, key: KeyEnd): string;
  /** The text, and so the source of the pseudonym, of the value in such a column that equals what a person typed. */
  storedText(typed: string, column: TypedColumn): string;
  /** A parameter that can be used twice, from 1. The engine must take these as well as a plain `?`. */
  placeholder(number: number): string;
}

/** The shortest SQL that a caller can write for something. Never for SQL that we run, which quotes every name. */
export interface Shorthand {
  /** In double quotes only if it needs them. */
  name(name: string): string;
  /** The same, for a relation's `name`, which may hold a schema. */
  table(name: string): string;
  type(type: string): string;
}

/** What a `SourceColumn` says of how its values compare. */
export interface KeyEnd {
  readonly name: string;
  readonly affinity: string;
  readonly comparedAs?: string;
}

/** What a `SourceColumn` says of its type. */
export interface TypedColumn extends Omit<KeyEnd, "name"> {
  readonly type?: string;
  readonly baseType?: string;
}

/** How an engine matches names. */
export interface Naming {
  /** The key under which a stored name is found. */
  key(stored: string): string;
  /** The keys that a name written by a person may mean, best first. */
  spellings(written: string): readonly string[];
  /** A written name that matches nothing means the one that differs from it only in case, if there is just one. */
  readonly forgivesCase?: boolean;
  /** By its name alone. */
  isCatalog(table: string): boolean;
}
