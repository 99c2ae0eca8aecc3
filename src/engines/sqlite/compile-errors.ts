import type { DisclosedTable, Disclosure } from "../../disclosure/disclosure.ts";
import { Refusal } from "../../errors.ts";
import { catalogRefused, unknownColumn, unknownTable } from "../../guard/refusals.ts";
import { didYouMean } from "../../nearest-name.ts";
import { sqliteDialect } from "./dialect.ts";
import { ALLOWED_FUNCTIONS } from "./guard/allowed-functions.ts";

/** Adds to SQLite's complaint what to write instead. `tables` are the disclosed tables that the query names. */
export function explainCompileError(
  message: string,
  tables: readonly DisclosedTable[],
  disclosure: Disclosure,
): Refusal {
  const [, kind, name = ""] = /^no such (table|column|function): (.*)$/s.exec(message) ?? [];
  if (kind === "table") return missingTable(name, disclosure);
  if (kind === "column") return missingColumn(name, tables);
  const suggestion = kind === "function" ? didYouMean(name, ALLOWED_FUNCTIONS) : "";
  return new Refusal("QUERY_FAILED", `SQLite cannot compile the query: ${message}.`, {
    hint: `${suggestion} Correct the SQL. ${sqliteDialect.guidance}`.trim(),
  });
}

function missingTable(name: string, disclosure: Disclosure): Refusal {
  const unqualified = name.slice(name.indexOf(".") + 1);
  if (sqliteDialect.isCatalog(unqualified) || /^information_schema\./i.test(name)) return catalogRefused();
  if (disclosure.restricted.find(unqualified)) return unknownTable(unqualified, disclosure);
  const table = disclosure.tables.find(unqualified);
  if (!table) return unknownTable(name, disclosure);
  return new Refusal("QUERY_FAILED", `There is no table "${name}".`, {
    hint: `Write ${table.name} without a schema prefix.`,
  });
}

function missingColumn(name: string, tables: readonly DisclosedTable[]): Refusal {
  if (!/(^|\.)(rowid|oid|_rowid_)$/i.test(name)) return unknownColumn(name, tables);
  const keys = tables.flatMap((table) =>
    table.columns.filter((column) => column.primaryKeyPosition > 0 && !column.mask).map((column) => column.name),
  );
  return new Refusal("QUERY_REJECTED", "The implicit rowid is not available.", {
    hint: keys.length > 0 ? `Use the primary key by its name: ${keys.join(", ")}.` : "Use row_number() OVER (…).",
  });
}
