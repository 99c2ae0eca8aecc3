import type { Command } from "commander";

export function addProve(program: Command): void {
  program.command("prove").description("look for a leak by comparing the database with a scrambled twin");
}
