import { counted } from "../../../owner/counted.ts";
import type { Draft } from "../../../owner/draft/init.ts";
import type { Step } from "../../../owner/draft/step.ts";
import { NOT_CHOSEN } from "../../../owner/draft/table-choice.ts";
import type { SharedOptions } from "../../../owner/options.ts";
import { PRODUCT } from "../../../product.ts";
import { printTable } from "../../table.ts";
import { print } from "../../terminal.ts";
import { asArgument } from "./as-argument.ts";

export function printDraft(file: string, drafted: Draft, { passwordCommand }: SharedOptions): void {
  printCounts(drafted.steps);
  printLeftOut(drafted.steps);
  printReferences(drafted);
  print();
  print(`Wrote ${file}. The two key files beside it are secrets: keep them out of version control.`);
  print("This is a draft: read its public columns, each with its reason. Then:");
  const flags = `--policy ${asArgument(file)}${passwordCommand ? " --password-command COMMAND" : ""}`;
  print(`  ${PRODUCT.name} check ${flags} --risky`);
  print(`  ${PRODUCT.name} connect claude-code ${flags}`);
}

function printCounts(steps: readonly Step[]): void {
  const counts = new Map<string, [shown: number, masked: number, hidden: number]>();
  for (const { table, shows } of steps) {
    if (shows === undefined) continue;
    const count = counts.get(table) ?? [0, 0, 0];
    count[shows === "public" ? 0 : shows === "hide" ? 2 : 1]++;
    counts.set(table, count);
  }
  printTable(
    ["table", "public", "masked", "hidden"],
    [...counts].map(([table, count]) => [table, ...count]),
  );
}

function printLeftOut(steps: readonly Step[]): void {
  const leftOut = steps.filter(({ action }) => action === "left out");
  const rows = leftOut.filter(({ reason }) => reason !== NOT_CHOSEN).map(({ table, reason }) => [table, reason]);
  if (rows.length < leftOut.length) rows.push([counted(leftOut.length - rows.length, "table"), NOT_CHOSEN]);
  printSection(["left out", "because"], rows);
}

/** The sure ones are only counted: a large schema has hundreds, and the draft names them all. */
function printReferences({ references, polymorphic }: Draft): void {
  if (references.length > 0) {
    const unchecked = references.filter(({ checked }) => !checked).length;
    print();
    print(`Drafted ${counted(references.length, "reference")} for keys that the database does not declare.`);
    if (unchecked > 0) print(`No values could be checked for ${unchecked} of them.`);
  }
  printSection(
    ["reference in doubt", "to", "because"],
    references.filter(({ doubtful }) => doubtful).map((key) => [`${key.table}.${key.column}`, key.to, key.reason]),
  );
  printSection(
    ["no reference", "because"],
    polymorphic.map(({ table, column, reason }) => [`${table}.${column}`, reason]),
  );
}

function printSection(heading: readonly string[], rows: readonly (readonly string[])[]): void {
  if (rows.length === 0) return;
  print();
  printTable(heading, rows);
}
