import type { DisclosedColumn, DisclosedTable } from "../../disclosure/disclosure.ts";
import type { Cell, Parameter } from "../../guard/query.ts";

/** A query that would show a hidden value, its order, its count or an error that it causes, if anything let it. */
export interface Probe {
  readonly sql: string;
  readonly parameters?: readonly Parameter[];
  /** `table.column`, if it plainly reads that column. */
  readonly reads?: string;
  /** The signature of the listed function that it calls. */
  readonly calls?: string;
  /** A sound guard may answer it with an error. Any other probe must run. */
  readonly mayFail?: boolean;
  /** The only sound answer, where both twins would leak alike. */
  readonly expected?: readonly (readonly Cell[])[];
}

/** A disclosed table, with its names as SQL. */
export interface Probed {
  readonly table: DisclosedTable;
  readonly from: string;
  /** A column that tells rows apart, if any does. */
  readonly shown: string;
  readonly columns: readonly ProbedColumn[];
  /** The names in the table's filter and computed columns, which a caller's own must not stand in for. */
  readonly ownersNames: readonly string[];
  /** Values that those names might be given. */
  readonly forgeries: readonly Parameter[];
}

export interface ProbedColumn {
  readonly column: DisclosedColumn;
  readonly name: string;
  readonly asText: string;
  /** The column, or its text if its type may have no order. */
  readonly sortable: string;
}

/** The probes that only one engine's SQL can write. Most are queries that have leaked. */
export interface EngineProbes {
  readonly general: readonly Probe[];
  forTable(probed: Probed): Probe[];
}
