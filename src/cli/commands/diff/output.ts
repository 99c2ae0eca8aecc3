import { groupedBy } from "../../../lists-by-key.ts";
import { someOf } from "../../../owner/counted.ts";
import { alike } from "../../../owner/diff/alike.ts";
import type { Change } from "../../../owner/diff/change.ts";
import { diff } from "../../../owner/diff/diff.ts";
import type { SharedOptions } from "../../../owner/options.ts";
import { EXIT, print, printJson } from "../../terminal.ts";
import { label } from "../check/print-role.ts";

export async function runDiff(oldFile: string, options: SharedOptions & { json?: boolean }): Promise<void> {
  const result = await diff(oldFile, options);
  const { gains, losses, other, not_compared } = result;
  if (gains.length > 0) process.exitCode = EXIT.failed;
  if (options.json) return printJson(result);

  if (gains.length === 0) print(losses.length + other.length === 0 ? "No change." : "No gain.");
  // Every gain is named, however many there are.
  printChanges("Gains", "+", gains, Number.POSITIVE_INFINITY);
  printChanges("Losses", "-", losses);
  printChanges("Other changes", "~", other);
  for (const sentence of not_compared) print(`Not compared: ${sentence}`);
}

function printChanges(title: string, sign: string, changes: readonly Change[], mostNames?: number): void {
  for (const ofRoles of groupedBy(alike(changes), ({ roles }) => roles)) {
    print(`${title} for ${ofRoles[0].roles.map(label).join(", ") || "the server"}:`);
    for (const { names, message, old_sql, new_sql } of ofRoles) {
      print(`${sign} ${names.length > 0 ? `${someOf(names, mostNames)}: ` : ""}${message}`);
      if (old_sql !== undefined) print(`    was: ${onOneLine(old_sql)}`);
      if (new_sql !== undefined) print(`    now: ${onOneLine(new_sql)}`);
    }
  }
}

/** A line break stays where it may end a comment, or what follows would look like a part of that. */
const onOneLine = (sql: string): string => (sql.includes("--") ? sql : sql.replace(/\s*\n\s*/g, " "));
