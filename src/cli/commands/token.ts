import type { Command } from "commander";

export function addToken(program: Command): void {
  program.command("token").description("manage the tokens of HTTP callers");
}
