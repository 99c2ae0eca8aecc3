import stringWidth from "string-width";
import { print, printable } from "./terminal.ts";

/** Prints aligned columns under a ruled heading. Numbers stand to the right. */
export function printTable(heading: readonly string[], rows: readonly (readonly unknown[])[], indent = ""): void {
  const lines = [heading, ...rows].map((row) => row.map((cell) => printable(textOf(cell))));
  const widths = heading.map((_, at) => lines.reduce((most, line) => Math.max(most, stringWidth(line[at] ?? "")), 0));
  const isNumeric = heading.map((_, at) => rows.some((row) => typeof row[at] === "number"));
  const rule = widths.map((width) => "─".repeat(width));
  for (const line of lines.toSpliced(1, 0, rule)) {
    const cells = line.map((text, at) => {
      const padding = " ".repeat(Math.max(0, (widths[at] ?? 0) - stringWidth(text)));
      return isNumeric[at] ? padding + text : text + padding;
    });
    print((indent + cells.join("  ")).trimEnd());
  }
}

function textOf(cell: unknown): string {
  if (cell === null) return "NULL";
  return typeof cell === "object" ? JSON.stringify(cell) : String(cell ?? "");
}
