import { toMask } from "../masks/syntax.ts";
import type { WrittenTable } from "./document.ts";
import { mapValues, type RowRule, type TableRule } from "./role.ts";

export function resolveTable({ masks = {}, rows, ...written }: WrittenTable): TableRule {
  const defaults = { allow_sensitive: [], computed: {}, references: {}, descriptions: {} };
  return { ...defaults, ...written, masks: mapValues(masks, toMask), rows: rows ? rowRuleOf(rows) : undefined };
}

function rowRuleOf(written: NonNullable<WrittenTable["rows"]>): RowRule {
  if (typeof written !== "string") return { kind: "via", columns: [written.via].flat(), sql: written.where };
  return written === "all" ? { kind: "all" } : { kind: "condition", sql: written };
}
