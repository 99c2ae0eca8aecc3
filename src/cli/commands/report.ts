import type { ReportOptions } from "../../owner/report/write-report.ts";
import type { CliCommand } from "../cli-command.ts";
import { print, withProgress } from "../terminal.ts";

export function addReport(program: CliCommand): void {
  program
    .command("report")
    .description("write one HTML page for a privacy review: findings, what each role sees, and what was asked")
    .option("--out <file>", "where to write it", "report.html")
    .option("--compare <old>", "also show what changed since this older policy, or saved output of check --json")
    .sharedOptions()
    .examples("report --policy policy.yaml --out review.html", "report --policy policy.yaml --compare approved.json")
    .action(async (options: ReportOptions) => {
      const { writeReport } = await import("../../owner/report/write-report.ts");
      const file = await withProgress((onProgress) => writeReport(options, onProgress));
      print(`Wrote ${file}`);
    });
}
