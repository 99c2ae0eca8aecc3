import * as z from "zod";
import { ConfigError } from "../../errors.ts";
import type { AuditEntry } from "../../gateway/audit/log.ts";
import { columnMatcherOf, columnsOf, mayHaveRead } from "./columns-read.ts";
import { tablesReadOrRefused } from "./tables-read.ts";

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 } as const;

export interface Filter {
  readonly decision?: string;
  readonly table?: string;
  readonly column?: string;
  readonly tool?: string;
  readonly role?: string;
  readonly subject?: string;
  readonly var?: Readonly<Record<string, string>>;
  readonly since?: string;
  readonly until?: string;
}

/** An entry must meet every condition given. */
export function matcherOf(filter: Filter): (entry: AuditEntry) => boolean {
  const exact = (["decision", "tool", "role", "subject"] as const).filter((key) => filter[key] !== undefined);
  const table = filter.table?.toLowerCase();
  const isColumn = filter.column === undefined ? undefined : columnMatcherOf(filter.column);
  const variables = Object.entries(filter.var ?? {});
  const since = filter.since === undefined ? undefined : instantOf("--since", filter.since, "00:00:00");
  const until = filter.until === undefined ? undefined : instantOf("--until", filter.until, "23:59:59.999");
  // With --tool, --table also matches a call that only described the table.
  const tablesOf = filter.tool === undefined ? tablesReadOrRefused : ({ tables = [] }: AuditEntry) => tables;
  return (entry) =>
    exact.every((key) => entry[key] === filter[key]) &&
    (table === undefined || tablesOf(entry).some((name) => name.toLowerCase() === table)) &&
    (isColumn === undefined || columnsOf(entry).some(isColumn)) &&
    variables.every(([name, value]) => entry.variables?.[name] === value) &&
    (since === undefined || Date.parse(entry.timestamp) >= since) &&
    (until === undefined || Date.parse(entry.timestamp) <= until);
}

/** For the calls that meet the other conditions, and of which the log cannot tell the columns or variables. */
export function doubtOf({ column, var: variables, ...others }: Filter): (entry: AuditEntry) => boolean {
  const matches = matcherOf(others);
  const hasVariables = matcherOf({ var: variables });
  return (entry) =>
    (column !== undefined || variables !== undefined) &&
    mayHaveRead(entry, column) &&
    (entry.variables === undefined || (column !== undefined && hasVariables(entry))) &&
    matches(entry);
}

/** A time without a zone is in UTC, like the log and the listing. */
function instantOf(flag: string, written: string, defaultTime: string): number {
  const [, amount, unit] = /^(\d+)([smhdw])$/.exec(written) ?? [];
  if (unit) return Date.now() - Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
  const [, date, time = defaultTime, zone = "Z"] =
    /^(\S{10})(?:[T ](\d\d:\d\d(?::[\d.]+)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(written) ?? [];
  const instant = Date.parse(`${date}T${time}${zone}`);
  // `Date.parse` alone would take 31 February for 3 March.
  if (z.iso.date().safeParse(date).success && !Number.isNaN(instant)) return instant;
  throw new ConfigError(`${flag} takes a date (2026-03-01), a time (2026-03-01T14:30) or an age (15m, 2h, 7d).`);
}
