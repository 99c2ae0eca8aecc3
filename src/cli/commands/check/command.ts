import type { Command } from "commander";
import type { CheckOptions } from "../../../owner/check.ts";
import { withExample, withSharedOptions } from "../../options.ts";
import { EXIT, tell } from "../../terminal.ts";

export function addCheck(program: Command): void {
  const command = program
    .command("check")
    .description("validate the policy and show what each column discloses; exit 1 on drift")
    .option("--pin", "write the fingerprint into the policy; it covers structure only, not your SQL")
    .option("--json", "print the result as JSON")
    .action(async (options: CheckOptions & { json?: boolean }) => {
      const result = await (await import("../../../owner/check.ts")).check(options, tell);
      (await import("./output.ts")).printCheck(result, options.json);
      if (result.drifted) process.exitCode = EXIT.failed;
    });
  withExample(withSharedOptions(command), "check --policy policy.yaml", "check --policy policy.yaml --pin");
}
