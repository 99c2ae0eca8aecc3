import type { RoleResult } from "../../../owner/check/describe-role.ts";
import type { FilterResult } from "../../../owner/check/describe-table.ts";
import { labelOf } from "../../../policy/role.ts";
import { printTable } from "../../table.ts";
import { print } from "../../terminal.ts";

export const label = (role: string | null): string => labelOf(role ?? undefined);

export function printRole(role: RoleResult): void {
  const { tables, denied_tables, queries, variables, notes = [], warnings, fingerprint, pin, drifted } = role;
  if (role.extends.length > 0) print(`Extends ${role.extends.map(label).join(", which extends ")}`);
  if (role.database !== undefined) print(`Database: ${role.database}`);
  // A role that has only rules of its own need not be named in every line.
  const inherits =
    role.extends.length > 0 || tables.some(({ columns }) => columns.some((column) => column.role !== role.role));
  const rows = tables.flatMap((table) =>
    table.columns.map(({ name, type, shows, rule, glob, role: writer }) => [
      ...[table.name, name, type, shows, glob === undefined ? rule : `${rule} ${glob}`],
      ...(inherits ? [label(writer)] : []),
    ]),
  );
  printTable(["table", "column", "type", "shows", "decided by", ...(inherits ? ["of"] : [])], rows);
  print();
  const count = (wanted: string): number => rows.filter(([, , , shows]) => shows === wanted).length;
  const [shown, hidden] = [count("public"), count("hide")];
  const masked = rows.length - shown - hidden - count("summary");
  const summaries = tables.filter(({ summary }) => summary).length;
  const counts = `Tables: ${tables.length - summaries}. Columns: ${shown} public, ${masked} masked, ${hidden} hidden.`;
  print(summaries > 0 ? `${counts} Summaries: ${summaries}.` : counts);
  for (const { name, summary, filters, rows: condition } of tables) {
    const whose = summary ? `${summary.from} in ${name}` : name;
    // `all` says nothing beside a filter.
    for (const filter of filters.filter(({ rule }) => rule !== "all" || condition === undefined)) {
      print(`Rows of ${whose}: ${inWords(filter)}${inherits ? ` (${label(filter.role)})` : ""}`);
    }
  }
  if (variables.length > 0) print(`Variables that a caller needs: ${variables.join(", ")}`);
  if (denied_tables.length > 0) print(`Denied: ${denied_tables.join(", ")}`);
  if (queries.length > 0) print(`Named queries: ${queries.join(", ")}`);
  for (const note of notes) print(`Note: ${note}`);
  for (const warning of warnings) print(`Warning: ${warning}`);
  print(`Fingerprint: ${fingerprint}${drifted ? "" : pin ? " (pinned)" : " (not pinned; --pin does that)"}`);
  if (drifted) print(`Drift: the pin is ${pin}, so calls are refused. Review what changed, then accept it with --pin.`);
}

function inWords(filter: FilterResult): string {
  if (filter.rule === "all") return "all";
  if (filter.rule === "condition") return `only where ${filter.sql.replace(/\s+/g, " ")}`;
  return `only via ${filter.column}, where the row of ${filter.table} is visible`;
}
