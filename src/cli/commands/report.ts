import type { Command } from "commander";

export function addReport(program: Command): void {
  program.command("report").description("write an HTML page for a privacy review");
}
