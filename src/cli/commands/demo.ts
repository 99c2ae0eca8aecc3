import type { Command } from "commander";
import { withExample } from "../options.ts";

export function addDemo(program: Command): void {
  const command = program
    .command("demo")
    .description("make a synthetic shop and its policy, and take a tour as an assistant would")
    .argument("[folder]", "where to put them (default: a new temporary folder)")
    .action(async (folder) => (await import("../../owner/demo/tour.ts")).runDemo(folder));
  withExample(command, "demo ./shop");
}
