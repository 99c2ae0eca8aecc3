import type { Command } from "commander";

export function addCheck(program: Command): void {
  program.command("check").description("validate the policy and show what each column discloses");
}
