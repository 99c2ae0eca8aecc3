import { HOW_TO_SEE_DRIFT } from "../../../gateway/pin.ts";
import { listsBy } from "../../../lists-by-key.ts";
import { counted, figure, someOf } from "../../../owner/counted.ts";
import type { Gap } from "../../../owner/scan/coverage.ts";
import type { Finding } from "../../../owner/scan/findings.ts";
import {
  type Acceptable,
  type DatabaseScan,
  type ScanOptions,
  type ScanResult,
  scan,
} from "../../../owner/scan/scan.ts";
import { printTable } from "../../table.ts";
import { EXIT, print, printJson, withProgress } from "../../terminal.ts";
import { label } from "./print-role.ts";

const PATTERNS = {
  email: "e-mail addresses",
  card: "card numbers",
  iban: "bank account numbers",
  key: "keys or password hashes",
};

const open = <Item>(items: readonly Acceptable<Item>[]): Acceptable<Item>[] =>
  items.filter(({ accepted }) => !accepted);

export async function runScan(options: ScanOptions & { json?: boolean }): Promise<void> {
  const result = await withProgress((onProgress) => scan(options, onProgress));
  if (options.json) printJson(result);
  else printResult(result);
  if (result.drifted || result.databases.some(({ findings }) => open(findings).length > 0))
    process.exitCode = EXIT.failed;
  else if (!result.clean) process.exitCode = EXIT.usage;
}

function printResult({ lost, drifted_roles, databases, unused_accepts }: ScanResult): void {
  for (const { message } of lost) print(`Drift: ${message}`);
  if (lost.length > 0) {
    print("Nothing was scanned, since the policy does not fit the database. Run: init --update");
    return;
  }
  for (const each of databases) {
    if (databases.length > 1) print(`Database ${each.database}, for ${each.roles.map(label).join(", ")}`);
    printFindings(each);
    printCoverage(each);
    if (databases.length > 1) print();
  }
  for (const glob of unused_accepts) print(`Note: --accept ${glob} matches nothing.`);
  for (const role of drifted_roles) print(`Drift: the pin of ${label(role)} differs, so its calls are refused.`);
  if (drifted_roles.length > 0) print(HOW_TO_SEE_DRIFT);
  print(verdictOn(databases));
}

function printFindings({ findings, roles }: DatabaseScan): void {
  const byColumn = listsBy(open(findings), ({ table, column }) => `${table}.${column}`);
  const hasRoles = roles.length > 1;
  for (const [column, own] of byColumn) {
    print(column);
    printTable(
      ["holds", "rows", ...(hasRoles ? ["read by"] : []), "if that is fine, --accept"],
      own.map((each) => [
        inWords(each),
        each.at_least ? `at least ${each.rows}` : each.rows,
        ...(hasRoles ? [someOf(each.roles.map(label))] : []),
        each.id,
      ]),
      "  ",
    );
    for (const advice of new Set(own.map((each) => each.advice))) print(`  ${advice}`);
    print();
  }
}

function inWords({ kind, source }: Finding): string {
  return kind === "hidden values" ? `values of ${source?.table}.${source?.columns.join(" with ")}` : PATTERNS[kind];
}

function printCoverage({ read, unread, notes }: DatabaseScan): void {
  const columns = `${counted(read.public_columns, "public column")}, searched for the values of ${counted(read.hidden_columns, "hidden one")}`;
  const passes = read.passes > 1 ? `, in ${figure(read.passes)} passes` : "";
  print(
    `Read ${read.at_least ? "at least " : ""}${counted(read.rows, "row")} of ${counted(read.tables, "table")}: ${columns}${passes}.`,
  );
  printGaps("Not read", open(unread));
  printGaps(
    "Not read, and accepted",
    unread.filter(({ accepted }) => accepted),
  );
  printGaps("Not searched", notes);
}

function printGaps(title: string, gaps: readonly Gap[]): void {
  for (const [reason, alike] of listsBy(gaps, (gap) => gap.reason)) {
    const names = alike.map(({ table, column }) => [table, column ?? []].flat().join("."));
    print(`${title}: ${someOf(names)}: ${reason}.`);
  }
}

function verdictOn(databases: readonly DatabaseScan[]): string {
  const findings = databases.flatMap((each) => each.findings);
  const [gap] = databases.flatMap(({ unread }) => open(unread));
  const count = open(findings).length;
  const accepted = findings.length > count ? `, and ${figure(findings.length - count)} accepted` : "";
  const found = `${count > 0 ? counted(count, "finding") : `No findings${gap ? " in what was read" : ""}`}${accepted}.`;
  if (!gap) return found;
  return `${found} The scan is incomplete. Mend the cause, connect with more rights, or pass each gap as in: --accept ${gap.id}`;
}
