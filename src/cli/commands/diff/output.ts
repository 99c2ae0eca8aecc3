import { someOf } from "../../../owner/counted.ts";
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

/** What several roles, tables or columns have in common is said once. */
function printChanges(title: string, sign: string, changes: readonly Change[], mostNames?: number): void {
  const shared = grouped(changes, ({ role, ...change }) => [role === undefined, change]).map((same) => ({
    ...same[0],
    whose: same.flatMap(({ role }) => (role === undefined ? [] : label(role))).join(", ") || "the server",
  }));
  for (const ofRoles of grouped(shared, ({ whose }) => whose)) {
    print(`${title} for ${ofRoles[0].whose}:`);
    for (const alike of grouped(ofRoles, ({ message, old_sql, new_sql }) => [message, old_sql, new_sql])) {
      const [{ message, old_sql, new_sql }] = alike;
      const names = alike.flatMap(({ table, column }) => (column === undefined ? (table ?? []) : `${table}.${column}`));
      print(`${sign} ${names.length > 0 ? `${someOf(names, mostNames)}: ` : ""}${message}`);
      if (old_sql !== undefined) print(`    was: ${onOneLine(old_sql)}`);
      if (new_sql !== undefined) print(`    now: ${onOneLine(new_sql)}`);
    }
  }
}

/** A line break stays where it may end a comment, or what follows would look like a part of that. */
const onOneLine = (sql: string): string => (sql.includes("--") ? sql : sql.replace(/\s*\n\s*/g, " "));

function grouped<Item>(items: readonly Item[], keyOf: (item: Item) => unknown): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}
