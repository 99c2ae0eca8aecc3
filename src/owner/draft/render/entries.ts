import { hasSensitiveName } from "../../../disclosure/sensitive-names.ts";
import { isReference } from "../../../disclosure/source-schema.ts";
import type { Entry } from "../../policy-edit/entry.ts";
import type { TableVerdict } from "../judge/verdict.ts";

/** The keys of a table's rule, for the columns that the owner has not decided. Each column comes with its reason. */
export function ruleEntries({ relation, columns }: TableVerdict): Entry[] {
  const [shown, allowed, masks]: [Entry[], Entry[], Entry[]] = [[], [], []];
  for (const column of relation.columns) {
    const { name } = column;
    const verdict = columns.get(name);
    // A policy cannot have that key. Unlisted, the column is NULL.
    if (!verdict || verdict.isDecided || (verdict.mask && name === "__proto__")) continue;
    if (verdict.mask) masks.push({ key: name, value: verdict.mask, comment: verdict.reason });
    else {
      shown.push({ value: name, comment: verdict.reason });
      if (hasSensitiveName(column, isReference(relation, name))) allowed.push({ value: name });
    }
  }
  return [
    { key: "public_columns", items: shown },
    { key: "allow_sensitive", items: allowed },
    { key: "masks", items: masks },
  ].filter(({ items }) => items.length > 0);
}

export function tableEntry(table: TableVerdict): Entry {
  const [key, items] = [table.relation.name, ruleEntries(table)];
  return items.length > 0 ? { key, items } : { key, value: {} };
}
