import { resolve } from "node:path";
import type { Command } from "commander";
import type { SharedOptions } from "../../../owner/options.ts";
import { withExample, withSharedOptions } from "../../options.ts";
import { printJson, tell, withProgress } from "../../terminal.ts";

export function addInit(program: Command): void {
  const command = program
    .command("init")
    .description("draft a policy for a database, or update one after a migration")
    .option("--out <file>", "where to write the draft (default: --policy, else policy.yaml)")
    .option("--update", "follow a migration in an existing policy, keeping your edits and comments")
    .option("--json", "print each decision as JSON")
    .action(runInit);
  withExample(withSharedOptions(command), "init --db shop.db", "init --update --policy policy.yaml");
}

async function runInit(given: SharedOptions & { out?: string; update?: boolean; json?: boolean }): Promise<void> {
  const { draft, driftedRoles, update } = await import("../../../owner/draft/init.ts");
  const { printChanges, printDraft, printOutcome } = await import("./output.ts");
  const file = given.out || given.policy || process.env.MCP_POLICY_PATH || "policy.yaml";
  const options = { ...given, policy: file };
  if (!options.update) {
    const { steps, hadPassword } = await withProgress((onProgress) => draft(options, onProgress));
    if (hadPassword) tell("The policy names the database without its password. Put that in PGPASSWORD or ~/.pgpass.");
    return options.json ? printJson({ policy: resolve(file), steps }) : printDraft(file, steps);
  }
  const updated = await withProgress((onProgress) => update(options, onProgress));
  if (options.json) printJson({ policy: resolve(file), steps: updated.steps });
  else printChanges(updated.steps);
  const drifted = await driftedRoles(options, tell);
  if (!options.json) printOutcome(file, updated, drifted);
}
