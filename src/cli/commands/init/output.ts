import { resolve } from "node:path";
import { ConfigError } from "../../../errors.ts";
import { ofRole } from "../../../gateway/owner-log.ts";
import { PIN_COVERS } from "../../../gateway/pin.ts";
import { type DraftOptions, draft } from "../../../owner/draft/init.ts";
import type { Step } from "../../../owner/draft/step.ts";
import { driftedRoles, type Update, type UpdateOptions, update } from "../../../owner/draft/update/update.ts";
import { PRODUCT } from "../../../product.ts";
import { printTable } from "../../table.ts";
import { print, printJson, tell, withProgress } from "../../terminal.ts";
import { asArgument } from "./as-argument.ts";
import { printDraft } from "./draft-output.ts";

interface InitOptions extends DraftOptions, UpdateOptions {
  readonly out?: string;
  readonly update?: boolean;
  readonly json?: boolean;
}

export function runInit(given: InitOptions): Promise<void> {
  const file = given.out || given.policy || process.env.MCP_POLICY_PATH || "policy.yaml";
  return (given.update ? runUpdate : runDraft)(file, { ...given, policy: file });
}

async function runDraft(file: string, options: InitOptions): Promise<void> {
  if (options.scope) throw new ConfigError("--scope adds a role to a policy. Draft one first, then pass --update too.");
  const { warning, ...drafted } = await withProgress((onProgress) => draft(options, onProgress));
  if (warning) tell(warning);
  if (options.json) printJson({ policy: resolve(file), ...drafted });
  else printDraft(file, drafted, options);
}

async function runUpdate(file: string, options: InitOptions): Promise<void> {
  if (options.tables) {
    throw new ConfigError("--tables is for a new draft, and --update follows the whole database. Use one of them.");
  }
  const updated = await withProgress((onProgress) => update(options, onProgress));
  if (options.json) printJson({ policy: resolve(file), steps: updated.steps });
  else printChanges(updated.steps);
  const drifted = await driftedRoles(options);
  if (!options.json) printOutcome(file, updated, drifted);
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
