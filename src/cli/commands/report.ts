import type { Command } from "commander";
import type { SharedOptions } from "../../owner/options.ts";
import { withExample, withSharedOptions } from "../options.ts";
import { print, tell, withProgress } from "../terminal.ts";

export function addReport(program: Command): void {
  const command = program
    .command("report")
    .description("write one HTML page for a privacy review: what each role sees, and what was asked")
    .option("--out <file>", "where to write it", "report.html")
    .action(async (options: SharedOptions & { out: string }) => {
      const { writeReport } = await import("../../owner/report/write-report.ts");
      const file = await withProgress((onProgress) => writeReport(options, tell, onProgress));
      print(`Wrote ${file}`);
    });
  withExample(withSharedOptions(command), "report --policy policy.yaml --out review.html");
}
