import { ConfigError } from "../../errors.ts";
import type { AuditEntry } from "../../gateway/audit/log.ts";
import { isSchemaCall } from "./tables-read.ts";

/** A query may have run before it ended so. */
const ENDS_OF_A_RUN: readonly AuditEntry["code"][] = ["QUERY_FAILED", "RESOURCE_LIMIT", "DATABASE_UNAVAILABLE"];

/** Those that the call read, and those that they are worked out from. Each once. */
export function columnsOf({ columns = [], source_columns }: AuditEntry): readonly string[] {
  return source_columns ? [...new Set([...columns, ...source_columns])] : columns;
}

/** Tests a logged name against one that a person typed. */
export function columnMatcherOf(written: string): (logged: string) => boolean {
  const wanted = plain(written);
  if (!/.\../s.test(wanted)) throw new ConfigError("--column takes TABLE.COLUMN, such as customers.email.");
  // The log leaves out the policy's own schema, and does not say which that is. In doubt, a call is listed.
  const withoutSchema = /^[^.]+\.(.+\..+)$/s.exec(wanted)?.[1];
  return (logged) => {
    const name = plain(logged);
    return name === wanted || name === withoutSchema || name.endsWith(`.${wanted}`);
  };
}

/** True for a line without `columns` whose call read the column's table (any, if none is given), or failed and does not say on which. */
export function mayHaveRead(entry: AuditEntry, written: string | undefined): boolean {
  if (entry.columns !== undefined || isSchemaCall(entry)) return false;
  const { decision, code, sql, tables } = entry;
  if (decision !== "allowed" && !ENDS_OF_A_RUN.includes(code)) return false;
  if (tables === undefined) return sql !== undefined;
  if (written === undefined) return true;
  const wanted = `.${plain(written)}`;
  return tables.some((table) => wanted.includes(`.${plain(table).split(".").at(-1)}.`));
}

function plain(name: string): string {
  return name.toLowerCase().replaceAll('"', "");
}
