import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { ConfigError } from "../../../errors.ts";
import type { AuditEntry } from "../../../gateway/audit-log.ts";
import { toSettings } from "../../../gateway/settings.ts";
import { type Filter, matcherOf } from "../../../owner/audit/filter.ts";
import { Latest } from "../../../owner/audit/latest.ts";
import { LogReader } from "../../../owner/audit/log-reader.ts";
import { GROUPINGS, Summariser, type Summary, shortTime } from "../../../owner/audit/summary.ts";
import { isSchemaLook } from "../../../owner/audit/tables-read.ts";
import { counted, figure } from "../../../owner/counted.ts";
import type { SharedOptions } from "../../options.ts";
import { printTable } from "../../table.ts";
import { Progress, print, printable, printJson, tell } from "../../terminal.ts";
import { wholeNumber } from "../../whole-number.ts";

const MOST_GROUPS_SHOWN = 20;

interface AuditOptions extends SharedOptions, Filter {
  readonly last?: string;
  readonly summary?: boolean;
  readonly follow?: boolean;
  readonly json?: boolean;
}

export async function runAudit(options: AuditOptions): Promise<void> {
  const log = new LogReader(logFileOf(options));
  await (options.summary ? summarise : list)(log, options);
  tellDamage(log);
}

function tellDamage(log: LogReader): void {
  const damage = log.takeDamage();
  if (damage) tell(`${log.file}: ${damage}`);
}

/** Reads neither the policy nor the database: the log is wanted most when one of them is broken. */
function logFileOf(options: AuditOptions): string {
  const named = options.audit || process.env.MCP_AUDIT_PATH;
  if (named === "off") throw new ConfigError("The audit log is off. Name a log to read with --audit FILE.");
  if (named) return resolve(named);
  if (options.policy ?? process.env.MCP_POLICY_PATH) return toSettings(options).auditFile as string;
  throw new ConfigError("Name the log with --audit FILE, or the policy beside it with --policy FILE.");
}

async function list(log: LogReader, options: AuditOptions): Promise<void> {
  const matches = matcherOf(options);
  const format = options.json ? (entry: AuditEntry) => [JSON.stringify(entry)] : linesOf;
  const progress = new Progress();
  let backlog = options.last === undefined ? undefined : new Latest<AuditEntry>(wholeNumber("--last", options.last));
  let [read, shown] = [0, 0];
  /** Waits for a slow reader, and is false once it has left. */
  const show = async (entries: readonly AuditEntry[]): Promise<boolean> => {
    if (entries.length === 0) return true;
    shown += entries.length;
    progress.end();
    const text = `${entries.flatMap(format).map(printable).join("\n")}\n`;
    return new Promise((done) => process.stdout.write(text, (error) => done(!error)));
  };

  if (options.follow && !existsSync(log.file)) tell(`Waiting for ${log.file} to be made.`);
  for await (const batch of options.follow ? log.follow() : log.read()) {
    if (batch === "caught up") {
      progress.end();
      await show(backlog?.items ?? []);
      backlog = undefined;
      tellDamage(log);
      continue;
    }
    read += batch.length;
    if (shown === 0) progress.update(`Read ${counted(read, "call")}`);
    const matching = batch.filter(matches);
    if (backlog) for (const entry of matching) backlog.add(entry);
    else if (!(await show(matching))) return;
  }
  progress.end();
  await show(backlog?.items ?? []);
  if (shown === 0) tell(`No call matches, of ${figure(read)} in ${log.file}.`);
}

function linesOf(entry: AuditEntry): string[] {
  const { timestamp, decision, tool, subject, role, tables = [], row_count, duration_ms, sql, code, reason } = entry;
  const facts = [
    subject && `by ${subject}`,
    role && `as ${role}`,
    tables.length > 0 && `on ${isSchemaLook(entry) ? "the schema of " : ""}${tables.join(", ")}`,
    row_count !== undefined && counted(row_count, "row"),
    duration_ms !== undefined && `${duration_ms} ms`,
  ];
  const heading = [`${shortTime(timestamp)}Z`, decision.padEnd(7), tool.padEnd(20), ...facts.filter(Boolean)];
  // Indented and on one line each, so that logged text cannot pass for an entry.
  const details = [sql, [code, reason].filter(Boolean).join(": ")].flatMap((text) =>
    text ? `    ${text.replace(/[ \t\r\n]{2,}|[\t\n]/g, " ").trim()}` : [],
  );
  return [heading.join("  ").trimEnd(), ...details];
}

async function summarise(log: LogReader, options: AuditOptions): Promise<void> {
  const matches = matcherOf(options);
  const summariser = new Summariser();
  const progress = new Progress();
  let read = 0;
  for await (const batch of log.read()) {
    for (const entry of batch) if (matches(entry)) summariser.add(entry);
    read += batch.length;
    progress.update(`Read ${counted(read, "call")}`);
  }
  progress.end();
  (options.json ? printJson : printSummary)(summariser.summary);
}

function printSummary({ calls, allowed, denied, error, rows, first, last, by }: Summary): void {
  print(counted(calls, "call") + (first && last ? ` from ${shortTime(first)}Z to ${shortTime(last)}Z` : ""));
  print(`${figure(allowed)} allowed, ${figure(denied)} denied, ${counted(error, "error")}; ${counted(rows, "row")}`);
  for (const grouping of GROUPINGS.filter((key) => by[key].length > 0)) {
    const groups = by[grouping];
    print();
    printTable(
      [grouping, "allowed", "denied", "error"],
      groups.slice(0, MOST_GROUPS_SHOWN).map((group) => [group.name, group.allowed, group.denied, group.error]),
    );
    if (groups.length > MOST_GROUPS_SHOWN) print(`and ${groups.length - MOST_GROUPS_SHOWN} more, which --json lists`);
  }
}
