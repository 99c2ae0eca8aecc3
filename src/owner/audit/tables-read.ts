import type { AuditEntry } from "../../gateway/audit/log.ts";
import type { BuiltInTool } from "../../policy/tool-names.ts";

/** Their lines name the tables that they described. No named query can take these names. */
const SCHEMA_TOOLS: readonly string[] = ["inspect_schema", "describe_table"] satisfies BuiltInTool[];

export function isSchemaCall({ tool }: AuditEntry): boolean {
  return SCHEMA_TOOLS.includes(tool);
}

/** The tables whose rows a call asked for, and those that it was refused. */
export function tablesReadOrRefused(entry: AuditEntry): readonly string[] {
  return isSchemaCall(entry) && entry.decision !== "denied" ? [] : (entry.tables ?? []);
}
