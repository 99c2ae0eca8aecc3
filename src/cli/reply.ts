import type { Reply } from "../gateway/operation.ts";
import type { QueryData } from "../gateway/operations/query.ts";
import { printTable } from "./table.ts";
import { print } from "./terminal.ts";

export function printReply({ ok, data, error }: Reply<QueryData>, indent = ""): void {
  if (!ok) {
    print(`${indent}${error.code}: ${error.message}`);
    if (error.hint) print(indent + error.hint);
    return;
  }
  printTable(data.columns, data.rows, indent);
  print(`${indent}(${data.row_count} row${data.row_count === 1 ? "" : "s"})`);
  if (data.masked_columns.length > 0) print(`${indent}Masked: ${data.masked_columns.join(", ")}`);
  for (const note of data.notes ?? []) print(`${indent}Note: ${note}`);
}
