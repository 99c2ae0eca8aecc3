import type { Span, Syntax } from "./syntax.ts";

export interface Outline {
  /** Every table that it names, at any depth, in the order of the text. A CTE is none. */
  readonly tables: readonly TableReference[];
  readonly query: Query;
  /** At any depth. */
  readonly selects: readonly Select[];
  /** The queries inside expressions, by their opening parenthesis. */
  readonly subqueries: ReadonlyMap<number, Query>;
  /** A join in parentheses has an alias, or a table has a MATCH_RECOGNIZE. `sources` show neither. */
  readonly renamesSources: boolean;
  /** A part was not read. */
  readonly isTooDeep: boolean;
  readonly syntax: Syntax;
}

export interface Query {
  readonly kind: "query";
  readonly ctes: readonly Cte[];
  /** Several if UNION, INTERSECT or EXCEPT joins them. */
  readonly branches: readonly (Select | Query)[];
  /** They are joined by anything but UNION ALL. */
  readonly comparesRows: boolean;
  /** Empty for a single SELECT, which has its own. */
  readonly orderBy: readonly Span[];
}

export interface Cte {
  readonly name: string;
  readonly columns?: readonly string[];
  readonly query: Query;
}

/** Also `TABLE name`, whose one item is an empty star, and `VALUES`, whose rows are in `others`. */
export interface Select {
  readonly kind: "select";
  readonly isDistinct: boolean;
  readonly items: readonly Item[];
  /** In the order of the text, whatever parentheses group them. */
  readonly sources: readonly Source[];
  /** Each after those within its sides. A comma is none. */
  readonly joins: readonly Join[];
  readonly where?: Span;
  readonly groupBy: readonly Span[];
  readonly orderBy: readonly Span[];
  /** HAVING, WINDOW and the like. */
  readonly others: readonly Span[];
}

/** The span is without the alias. */
export interface Item extends Span {
  readonly alias?: string;
  /** On a star: the parts of the name before it. */
  readonly starOf?: readonly string[];
}

export type Source = { readonly name: string | undefined; readonly columns?: readonly string[] } & (
  | { readonly kind: "table"; readonly table: TableReference }
  | { readonly kind: "cte"; readonly cte: Cte }
  | { readonly kind: "derived"; readonly query: Query; readonly isLateral: boolean }
  | { readonly kind: "function"; readonly call: Span }
);

/** Its left side is the sources from `first` up to `middle`, and its right side those from there up to `last`. */
export interface Join {
  readonly type: "inner" | "left" | "right" | "full";
  readonly first: number;
  readonly middle: number;
  readonly last: number;
  readonly isNatural: boolean;
  readonly on?: Span;
  readonly using?: readonly string[];
}

export interface TableReference extends Span {
  /** The parts of its name, without quotes. The span holds them and their dots. */
  readonly parts: readonly string[];
  readonly alias?: string;
  /** The names that follow the alias, for all its columns in their order. */
  readonly columns?: readonly string[];
  /** False in `TABLE name`, where no alias can stand. */
  readonly takesAlias: boolean;
  /** Its USE, FORCE and IGNORE INDEX. */
  readonly hints?: Span;
  /** Its `PARTITION (…)`, which stands between the name and the alias. */
  readonly partitions?: Span;
}
