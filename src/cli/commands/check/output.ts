import { ofRole } from "../../../gateway/owner-log.ts";
import { PIN_COVERS } from "../../../gateway/pin.ts";
import { type CheckOptions, type CheckResult, check, type RoleResult } from "../../../owner/check.ts";
import { printTable } from "../../table.ts";
import { EXIT, print, printJson } from "../../terminal.ts";

export async function runCheck(options: CheckOptions & { json?: boolean }): Promise<void> {
  const result = await check(options);
  if (options.json) printJson({ ...result, pin_covers: PIN_COVERS });
  else printRoles(result);
  if (result.drifted) process.exitCode = EXIT.failed;
}

function printRoles({ lost, roles, warnings, advice }: CheckResult): void {
  for (const { message } of lost) print(`Drift: ${message}`);
  const broken = [...new Set(lost.map(({ role }) => ofRole(role ?? undefined)))];
  if (lost.length > 0) print(`Calls ${broken.join(", and ")} are refused until the policy follows. Run: init --update`);
  for (const [at, role] of roles.entries()) {
    if (at > 0) print();
    if (role.role !== null || roles.length > 1) print(role.role === null ? "Without a role" : `Role ${role.role}`);
    printRole(role);
  }
  if (roles.length > 0) print(PIN_COVERS);
  for (const warning of warnings) print(`Warning: ${warning}`);
  if (advice.length > 0) for (const line of ["", ...advice]) print(line);
}

function printRole(role: RoleResult): void {
  const { tables, denied_tables, queries, variables, warnings, fingerprint, pin, drifted } = role;
  const rows = tables.flatMap((table) =>
    table.columns.map(({ name, type, shows, rule }) => [table.name, name, type, shows, rule]),
  );
  printTable(["table", "column", "type", "shows", "decided by"], rows);
  print();
  const count = (wanted: string): number => rows.filter(([, , , shows]) => shows === wanted).length;
  const [shown, hidden] = [count("public"), count("hide")];
  print(
    `Tables: ${tables.length}. Columns: ${shown} public, ${rows.length - shown - hidden} masked, ${hidden} hidden.`,
  );
  for (const { name, rows: filter } of tables) {
    if (filter !== undefined) print(`Rows of ${name}: only where ${filter.replace(/\s+/g, " ")}`);
  }
  if (variables.length > 0) print(`Variables that a caller needs: ${variables.join(", ")}`);
  if (denied_tables.length > 0) print(`Denied: ${denied_tables.join(", ")}`);
  if (queries.length > 0) print(`Named queries: ${queries.join(", ")}`);
  for (const warning of warnings) print(`Warning: ${warning}`);
  print(`Fingerprint: ${fingerprint}${drifted ? "" : pin ? " (pinned)" : " (not pinned; --pin does that)"}`);
  if (drifted)
    print(`Drift: the pin is ${pin}, so calls are refused. Review the table above, then accept it with --pin.`);
}
