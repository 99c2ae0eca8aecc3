import type { CheckResult } from "../../../owner/check/check.ts";
import type { RoleResult } from "../../../owner/check/describe-role.ts";
import type { Risk } from "../../../owner/check/risks.ts";
import { counted } from "../../../owner/counted.ts";
import { printTable } from "../../table.ts";
import { print } from "../../terminal.ts";
import { label } from "./print-role.ts";

/** What roles have in common is said once. */
export function printRisks(risks: readonly Risk[], { roles, warnings, advice }: CheckResult): void {
  const only = (table: string, some: readonly (string | null)[]): string => {
    const listing = roles.filter(({ tables }) => tables.some(({ name }) => name === table));
    return some.length < listing.length ? ` (${some.map(label).join(", ")})` : "";
  };
  const ofKind = (wanted: Risk["kind"]): Risk[] => risks.filter(({ kind }) => kind === wanted);
  const byTable = (some: readonly Risk[]): string[][] =>
    [...new Set(some.map(({ table }) => table))].map((table) => {
      const own = some.filter((risk) => risk.table === table);
      return [table, own.map((risk) => risk.column + only(table, risk.roles)).join(", ")];
    });
  const section = (title: string, heading: readonly string[], rows: readonly (readonly string[])[]): void => {
    if (rows.length === 0) return;
    print(title);
    printTable(heading, rows, "  ");
    print();
  };

  const [doubted, text, hidden] = [ofKind("public in doubt"), ofKind("public text"), ofKind("hidden in doubt")];
  section(
    "Public, though they may be sensitive. Mask those that are:",
    ["column", "init takes it for"],
    doubted.map(({ table, column, reason, roles: some }) => [`${table}.${column}${only(table, some)}`, reason]),
  );
  section(
    "Other public text. Make sure that nobody types anything private there:",
    ["table", "columns"],
    byTable(text),
  );
  section("Hidden only in doubt. Show those that you know to be harmless:", ["table", "columns"], byTable(hidden));
  const references = ofKind("reference in doubt");
  section(
    "References in doubt. Row filters follow them, so take out any that is wrong:",
    ["column", "leads"],
    references.map(({ table, column, reason }) => [`${table}.${column}`, reason]),
  );

  const notes = printOnce("Note", roles, (role) => role.notes ?? []);
  const ofRoles = printOnce("Warning", roles, (role) => role.warnings);
  for (const warning of warnings) print(`Warning: ${warning}`);
  for (const { role, drifted } of roles) {
    if (drifted) print(`Drift: the pin of ${label(role)} differs, so its calls are refused.`);
  }
  if (advice.length > 0) print("There is advice on the connection. Run check without --risky to read it.");
  const columns = counted(doubted.length + text.length, "public column");
  print(
    `To look at: ${columns}, ${hidden.length} hidden in doubt, ${counted(references.length, "reference")}, ${notes > 0 ? `${counted(notes, "note")}, ` : ""}${counted(ofRoles + warnings.length, "warning")}.`,
  );
}

/** Gives the number of lines. */
function printOnce(
  word: string,
  roles: readonly RoleResult[],
  linesOf: (role: RoleResult) => readonly string[],
): number {
  const lines = new Set(roles.flatMap(linesOf));
  for (const line of lines) {
    const some = roles.filter((role) => linesOf(role).includes(line)).map(({ role }) => label(role));
    print(`${word}${some.length < roles.length ? ` for ${some.join(", ")}` : ""}: ${line}`);
  }
  return lines.size;
}
