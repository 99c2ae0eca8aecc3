import { type DisclosedColumn, type DisclosedTable, readsValue } from "../../../disclosure/disclosure.ts";
import { listsBy } from "../../../lists-by-key.ts";
import { isPseudonym } from "../../../masks/mask.ts";
import type { Outline, TableReference } from "../../../sql/outline.ts";
import type { Token } from "../../../sql/tokens.ts";
import type { Resolution } from "../../outlined/resolve-columns.ts";
import type { Server } from "../server.ts";
import { type FirstRows, firstRowsOf } from "./first-rows.ts";
import { keyLookups, type Lookup } from "./key-lookups.ts";
import {
  mayForgetOffset,
  mayLoseRows,
  namesBesideAggregates,
  namesInTableFunctions,
  selectsAloneUnderIn,
} from "./mysql-faults.ts";

/** What one mention of a table needs of its projection. Privacy rests on none of this. */
export interface Need {
  readonly columns: ReadonlySet<DisclosedColumn>;
  readonly lookups: readonly Lookup[];
  readonly firstRows?: FirstRows;
  /** It goes behind the barrier even if privacy does not ask for that. */
  readonly isStored: boolean;
  /** A barrier goes inside `asTwoTables`. */
  readonly isTwoTables: boolean;
}

interface Query {
  readonly tokens: readonly Token[];
  readonly outline: Outline;
  readonly tableOf: ReadonlyMap<TableReference, DisclosedTable>;
  readonly resolution: Resolution;
}

export function needsOf(
  { tokens, outline, tableOf, resolution }: Query,
  { product }: Server,
  mostRows: number,
): (reference: TableReference, table: DisclosedTable) => Need {
  const isMysql = product === "MySQL";
  const lookups = keyLookups(outline, tableOf);
  const firstRows = firstRowsOf(tokens, mostRows);
  const wrongIfMerged = isMysql ? namesInTableFunctions(outline) : namesBesideAggregates(outline);
  const underIn = new Set(selectsAloneUnderIn(outline).map(({ source }) => source.kind === "table" && source.table));
  // A join can index a pseudonym only once it is stored. MariaDB's COUNT(DISTINCT) of a bare constant counts every row,
  // and MySQL takes a converted one for never NULL, even in an outer join.
  const mustBeStored = ({ mask }: DisclosedColumn): boolean =>
    (isPseudonym(mask) && tableOf.size > 1) || mask?.kind === "constant";
  const [forgetsOffset, losesRows] = [!isMysql && mayForgetOffset(tokens), !isMysql && mayLoseRows(tokens, outline)];
  const stored = new Set(resolution.uses.flatMap(({ table, column }) => (mustBeStored(column) ? table : [])));
  // A CTE of the caller's may be read twice.
  const hasCtes = outline.selects.some(({ sources }) => sources.some(({ kind }) => kind === "cte"));
  const mentions = listsBy([...tableOf.values()], ({ name }) => name);
  const mayBeShared = ({ name }: DisclosedTable): boolean => hasCtes || mentions.get(name)?.length !== 1;

  return (reference, table) => {
    const isWrongIfMerged = table.columns.some(({ name }) => wrongIfMerged.has(name.toLowerCase()));
    const isEquated = lookups.get(reference)?.some(({ operator }) => operator === "=") ?? false;
    const columns = resolution.needed.get(reference) ?? new Set(table.columns);
    const hasConstant = [...columns].some((column) => !readsValue(column));
    return {
      columns,
      lookups: lookups.get(reference) ?? [],
      firstRows,
      isStored: stored.has(table) || isWrongIfMerged || losesRows || (forgetsOffset && hasConstant),
      isTwoTables: isMysql && (underIn.has(reference) || ((mayBeShared(table) || isEquated) && !isWrongIfMerged)),
    };
  };
}
