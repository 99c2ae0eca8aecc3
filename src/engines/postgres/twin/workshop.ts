import type { DisclosedTable } from "../../../disclosure/disclosure.ts";
import type { RoleAccess } from "../guard/access.ts";
import { ownerExpression } from "../guard/owner-sql.ts";
import { quoteText } from "../names.ts";
import type { Relation } from "../schema/catalog.ts";
import type { Findings } from "./findings.ts";
import type { KeptColumns } from "./relied-on.ts";

/** While the twins are built, each table has this column too. It numbers the rows in the order of their arrival. */
export const POSITION = "private_db_mcp_position";

/** What every step of building the twins works from. */
export interface Workshop {
  readonly access: RoleAccess;
  readonly variables: Readonly<Record<string, string>>;
  /** The tables that take rows. A partitioned table counts as one, and its partitions not at all. */
  readonly tables: readonly Relation[];
  readonly reliedOn: KeptColumns;
  readonly findings: Findings;
  onProgress(step: string): void;
}

/** For FROM or UPDATE: the table with its partitions, but without its heirs. */
export function ownRows({ kind, sqlName }: Relation): string {
  return kind === "p" ? sqlName : `ONLY ${sqlName}`;
}

/** A filter or computed column of `table`, with the caller's variables written in. */
export function ownerSql(written: string, table: DisclosedTable, { access, variables }: Workshop): string {
  const { catalog } = access;
  return ownerExpression(written, catalog.relationOf(table), catalog, (name) => quoteText(variables[name] ?? "")).sql;
}

/** True for the rows of `table` that the caller sees. Never NULL. */
export function filterSql(table: DisclosedTable, workshop: Workshop): string {
  return table.rows === undefined ? "true" : `(${ownerSql(table.rows, table, workshop)} IS TRUE)`;
}
