import { existsSync } from "node:fs";
import type { AuditEntry } from "../../../gateway/audit/log.ts";
import { doubtOf, type Filter, matcherOf } from "../../../owner/audit/filter.ts";
import { LogReader, logFileOf } from "../../../owner/audit/log-reader.ts";
import { GROUPINGS, Summariser, type Summary, shortTime, variablesOf } from "../../../owner/audit/summary.ts";
import { isSchemaCall } from "../../../owner/audit/tables-read.ts";
import { counted, figure } from "../../../owner/counted.ts";
import { type SharedOptions, wholeNumber } from "../../../owner/options.ts";
import { printTable } from "../../table.ts";
import { Progress, print, printable, printJson, tell, withProgress } from "../../terminal.ts";

const MOST_GROUPS_SHOWN = 20;

interface AuditOptions extends SharedOptions, Filter {
  readonly last?: string;
  readonly summary?: boolean;
  readonly follow?: boolean;
  readonly json?: boolean;
}

export async function runAudit(options: AuditOptions): Promise<void> {
  const log = new LogReader(logFileOf(options));
  const [isMatch, isInDoubt] = [matcherOf(options), doubtOf(options)];
  let inDoubt = 0;
  const matches = (entry: AuditEntry): boolean => {
    if (isInDoubt(entry)) inDoubt++;
    return isMatch(entry);
  };
  const tellSkipped = (): void => {
    const damage = log.takeDamage();
    if (damage) tell(`${log.file}: ${damage}`);
    if (inDoubt > 0) {
      tell(
        `warning: ${counted(inDoubt, "call")} that may have read ${options.column ?? "such rows"} went into the log without columns and variables, ` +
          "as under an older release. Look for those with --table and --decision error.",
      );
    }
    inDoubt = 0;
  };
  if (options.summary) {
    const summariser = new Summariser();
    const add = (entry: AuditEntry): void => {
      if (matches(entry)) summariser.add(entry);
    };
    await withProgress((onProgress) => log.forEach(add, onProgress));
    (options.json ? printJson : printSummary)(summariser.summary);
  } else await list(log, options, matches, tellSkipped);
  tellSkipped();
}

async function list(
  log: LogReader,
  options: AuditOptions,
  matches: (entry: AuditEntry) => boolean,
  onCaughtUp: () => void,
): Promise<void> {
  const format = options.json ? (entry: AuditEntry) => [JSON.stringify(entry)] : linesOf;
  const progress = new Progress();
  const last = options.last === undefined ? 0 : wholeNumber("--last", options.last);
  /** With --last, calls wait here until the end of the log is reached. */
  let backlog: AuditEntry[] | undefined = last > 0 ? [] : undefined;
  let [read, shown] = [0, 0];
  /** Waits until stdout has taken the text. False if the reader has closed the pipe. */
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
      await show(backlog?.slice(-last) ?? []);
      backlog = undefined;
      onCaughtUp();
      continue;
    }
    read += batch.length;
    if (shown === 0) progress.update(`Read ${counted(read, "call")}`);
    const matching = batch.filter(matches);
    if (backlog) backlog.push(...matching);
    else if (!(await show(matching))) return;
    if (backlog && backlog.length >= 2 * last) backlog = backlog.slice(-last);
  }
  progress.end();
  await show(backlog?.slice(-last) ?? []);
  if (shown === 0) tell(`No call matches, of ${figure(read)} in ${log.file}.`);
}

function linesOf(entry: AuditEntry): string[] {
  const { timestamp, decision, tool, subject, role, tables = [], row_count, duration_ms, sql, code, reason } = entry;
  const facts = [
    subject && `by ${subject}`,
    role && `as ${role}`,
    entry.variables && `for ${variablesOf(entry).join(", ")}`,
    tables.length > 0 && `on ${isSchemaCall(entry) ? "the schema of " : ""}${tables.join(", ")}`,
    row_count !== undefined && counted(row_count, "row"),
    duration_ms !== undefined && `${duration_ms} ms`,
  ];
  const heading = [`${shortTime(timestamp)}Z`, decision.padEnd(7), tool.padEnd(20), ...facts.filter(Boolean)];
  const { columns = [], source_columns = [] } = entry;
  const read = [
    columns.length > 0 && `read ${columns.join(", ")}`,
    source_columns.length > 0 && `worked out from ${source_columns.join(", ")}`,
  ];
  // Indented and on one line each, so that logged text cannot pass for an entry.
  const details = [sql, read.filter(Boolean).join("; "), [code, reason].filter(Boolean).join(": ")].flatMap((text) =>
    text ? `    ${text.replace(/[ \t\r\n]{2,}|[\t\n]/g, " ").trim()}` : [],
  );
  return [heading.join("  ").trimEnd(), ...details];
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
