import type { Command } from "commander";

export function addReveal(program: Command): void {
  program.command("reveal").description("look up the value behind a pseudonym");
}
