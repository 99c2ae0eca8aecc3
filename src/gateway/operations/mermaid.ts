import type { DisclosedColumn, DisclosedTable } from "../../disclosure/disclosure.ts";
import { isReference, keyColumnsOf } from "../../disclosure/source-schema.ts";
import { maskLabel } from "../../masks/mask.ts";

/** A Mermaid ER diagram of the tables, and of the foreign keys that start at them. */
export function mermaidDiagram(tables: readonly DisclosedTable[]): string {
  const lines = ["erDiagram"];
  for (const table of tables) {
    lines.push(`${quoted(table.name)} {`, ...table.columns.map((column) => attribute(column, table)), "}");
  }
  for (const { name, columns, foreignKeys } of tables) {
    for (const key of keyColumnsOf({ foreignKeys })) {
      const parent = columns.find((column) => column.name === key.column)?.nullable ? "|o" : "||";
      lines.push(`${quoted(key.referencedTable)} ${parent}--o{ ${quoted(name)} : ${quoted(key.column)}`);
    }
  }
  return lines.join("\n");
}

function attribute(column: DisclosedColumn, table: DisclosedTable): string {
  const name = word(column.name);
  const keys = [...(column.primaryKeyPosition > 0 ? ["PK"] : []), ...(isReference(table, column.name) ? ["FK"] : [])];
  const remarks = [
    ...(name === column.name ? [] : [column.name]),
    ...(column.mask ? [`masked ${maskLabel(column.mask)}`] : []),
  ];
  const type = word(column.type.replace(/\s*\(.*\)/s, "") || "ANY");
  return [" ", type, name, keys.join(","), remarks.length > 0 ? quoted(remarks.join(", ")) : ""]
    .filter(Boolean)
    .join(" ");
}

/** Attributes cannot be quoted, so an odd name is simplified here and given whole in the attribute's comment. */
function word(name: string): string {
  const plain = name.replace(/[^\w\u00C0-\u024F\u0370-\u052F\u3040-\uD7A3]/g, "_");
  return /^(\d|$|[pfu]k(?!\w))/i.test(plain) ? `_${plain}` : plain;
}

/** Mermaid finds directives, comments, markup and `direction LR` even inside quotes, so all but plain text is coded. */
function quoted(text: string): string {
  const coded = text.replace(/[^\p{L}\p{N}_ .,()-]|(?<=direction) /giu, (character) => `#${character.codePointAt(0)};`);
  return `"${coded || " "}"`;
}
