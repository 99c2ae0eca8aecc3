import type { Command } from "commander";
import type { SharedOptions } from "../../../owner/options.ts";
import { withExample, withSharedOptions } from "../../options.ts";
import { EXIT, printJson, tell, withProgress } from "../../terminal.ts";

export function addProve(program: Command): void {
  const command = program
    .command("prove")
    .description("look for a leak by comparing the database with a scrambled twin (SQLite); exit 1 unless it passes")
    .option("--json", "print the evidence as JSON")
    .action(runProve);
  withExample(withSharedOptions(command), "prove --policy policy.yaml --role support --var region=north");
}

async function runProve(options: SharedOptions & { json?: boolean }): Promise<void> {
  const { inPrivateFolder } = await import("./private-folder.ts");
  await inPrivateFolder(async (folder) => {
    const { proveRole } = await import("../../../owner/prove/prove-role.ts");
    const proof = await withProgress((onProgress) => proveRole(options, folder, tell, onProgress));
    if (options.json) printJson(proof);
    else (await import("./output.ts")).printProof(proof);
    if (proof.verdict !== "pass") process.exitCode = EXIT.failed;
  });
}
