import type { Command } from "commander";

export function addDemo(program: Command): void {
  program.command("demo").description("make a synthetic shop and take a tour of it");
}
