import type { Command } from "commander";

export function addInit(program: Command): void {
  program.command("init").description("draft a policy for a database");
}
