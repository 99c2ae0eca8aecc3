import type { SharedOptions } from "../../owner/options.ts";
import type { CliCommand } from "../cli-command.ts";
import { print, withProgress } from "../terminal.ts";

export function addReport(program: CliCommand): void {
  program
    .command("report")
    .description("write one HTML page for a privacy review: what each role sees, and what was asked")
    .option("--out <file>", "where to write it", "report.html")
    .sharedOptions()
    .examples("report --policy policy.yaml --out review.html")
    .action(async (options: SharedOptions & { out: string }) => {
      const { writeReport } = await import("../../owner/report/write-report.ts");
      const file = await withProgress((onProgress) => writeReport(options, onProgress));
      print(`Wrote ${file}`);
    });
}
