import { resolve } from "node:path";
import { ofRole } from "../../../gateway/owner-log.ts";
import { PIN_COVERS } from "../../../gateway/pin.ts";
import { draft } from "../../../owner/draft/init.ts";
import type { Step } from "../../../owner/draft/step.ts";
import { driftedRoles, type Update, update } from "../../../owner/draft/update/update.ts";
import type { SharedOptions } from "../../../owner/options.ts";
import { PRODUCT } from "../../../product.ts";
import { printTable } from "../../table.ts";
import { print, printJson, tell, withProgress } from "../../terminal.ts";

export async function runInit(
  given: SharedOptions & { out?: string; update?: boolean; json?: boolean },
): Promise<void> {
  const file = given.out || given.policy || process.env.MCP_POLICY_PATH || "policy.yaml";
  const options = { ...given, policy: file };
  if (!options.update) {
    const { steps, warning } = await withProgress((onProgress) => draft(options, onProgress));
    if (warning) tell(warning);
    return options.json ? printJson({ policy: resolve(file), steps }) : printDraft(file, steps, options);
  }
  const updated = await withProgress((onProgress) => update(options, onProgress));
  if (options.json) printJson({ policy: resolve(file), steps: updated.steps });
  else printChanges(updated.steps);
  const drifted = await driftedRoles(options);
  if (!options.json) printOutcome(file, updated, drifted);
}

function printDraft(file: string, steps: readonly Step[], { passwordCommand }: SharedOptions): void {
  const counts = new Map<string, [shown: number, masked: number, hidden: number]>();
  for (const { table, shows } of steps) {
    if (shows === undefined) continue;
    const count = counts.get(table) ?? [0, 0, 0];
    count[shows === "public" ? 0 : shows === "hide" ? 2 : 1]++;
    counts.set(table, count);
  }
  printTable(
    ["table", "public", "masked", "hidden"],
    [...counts].map(([table, count]) => [table, ...count]),
  );
  const leftOut = steps.filter(({ action }) => action === "left out");
  if (leftOut.length > 0) {
    print();
    printTable(
      ["left out", "because"],
      leftOut.map(({ table, reason }) => [table, reason]),
    );
  }
  print();
  print(`Wrote ${file}. The key file beside it is a secret: keep it out of version control.`);
  print("This is a draft: read its public columns, each with its reason. Then:");
  const flags = `--policy ${asArgument(file)}${passwordCommand ? " --password-command COMMAND" : ""}`;
  print(`  ${PRODUCT.name} check ${flags}`);
  print(`  ${PRODUCT.name} connect claude-code ${flags}`);
}

function printChanges(steps: readonly Step[]): void {
  if (steps.length === 0) return;
  const rows = steps.map(({ role, table, column, action, shows, reason }) => [
    (column === undefined ? table : `${table}.${column}`) + (role === undefined ? "" : ` (role ${role})`),
    shows ? `${action}: ${shows}` : action,
    reason,
  ]);
  printTable(["name", "change", "because"], rows);
  print();
}

function printOutcome(file: string, { steps, unjudged }: Update, drifted: readonly (string | undefined)[]): void {
  if (unjudged.length > 0) {
    print(`Any new column of ${unjudged.join(", ")} is public, and was not judged: the policy had no "# seen" lines.`);
  }
  for (const role of drifted) print(`Calls ${ofRole(role)} are refused: the pin differs.`);
  if (steps.length + drifted.length + unjudged.length === 0) {
    print(`${file} is up to date.`);
    return;
  }
  print(`Review ${file}. An update never moves a pin; to accept the new structure:`);
  print(`  ${PRODUCT.name} check --policy ${asArgument(file)} --pin`);
  print(PIN_COVERS);
}

/** For a command that the owner will paste. A name that each shell would quote its own way is left to them. */
function asArgument(file: string): string {
  if (/^[\p{L}\p{N}_./-]+$/u.test(file)) return file;
  return /^[\p{L}\p{N}_./ :-]+$/u.test(file) ? `"${file}"` : "FILE";
}
