import type { Command } from "commander";
import { withExample, withSharedOptions } from "../options.ts";

export function addReport(program: Command): void {
  const command = program
    .command("report")
    .description("write one HTML page for a privacy review: what each role sees, and what was asked")
    .option("--out <file>", "where to write it", "report.html")
    .action(async (options) => (await import("../../owner/report/write-report.ts")).runReport(options));
  withExample(withSharedOptions(command), "report --policy policy.yaml --out review.html");
}
