import { ofRole } from "../../../gateway/owner-log.ts";
import { HOW_TO_SEE_DRIFT, PIN_COVERS } from "../../../gateway/pin.ts";
import { type CheckOptions, type CheckResult, check } from "../../../owner/check/check.ts";
import { EXIT, print, printJson, withProgress } from "../../terminal.ts";
import { printRisks } from "./print-risks.ts";
import { printRole } from "./print-role.ts";

const KEEP_A_RECORD = "Keep the output of `check --json` too: after a migration, `diff` needs it to show what changed.";

export async function runCheck(options: CheckOptions & { json?: boolean }): Promise<void> {
  const result = await withProgress((onProgress) => check(options, onProgress));
  if (options.json) printJson({ ...(result.risks ? onlyRisks(result) : result), pin_covers: PIN_COVERS });
  else if (result.risks) printRisks(result.risks, result);
  else printRoles(result);
  if (!options.json && result.drifted) print(HOW_TO_SEE_DRIFT);
  if (!options.json && options.pin && !result.drifted) print(KEEP_A_RECORD);
  if (result.drifted) process.exitCode = EXIT.failed;
}

function onlyRisks({ roles, settings, ...result }: CheckResult): object {
  return { ...result, roles: roles.map(({ role, drifted, notes, warnings }) => ({ role, drifted, notes, warnings })) };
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
