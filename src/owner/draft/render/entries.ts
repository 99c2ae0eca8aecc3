import { hasSensitiveName } from "../../../disclosure/sensitive-names.ts";
import { isDeclaredReference } from "../../../disclosure/source-schema.ts";
import type { Entry } from "../../policy-edit/entry.ts";
import type { TableVerdict } from "../judge/verdict.ts";
import { polymorphicOf, referencesOf } from "../references/report.ts";

/** Public columns with these reasons need no second look, so they come last and share a line, in this order. */
const PLAIN_REASONS = ["key", "date or time", "yes or no", "amount or count", "number"];
const IN_DOUBT = "in doubt";

/** The keys of a table's rule, for the columns that the owner has not decided. Each column comes with its reason. */
export function ruleEntries(table: TableVerdict): Entry[] {
  const { relation, columns } = table;
  const [shown, allowed, masks]: [Entry[], Entry[], Entry[]] = [[], [], []];
  for (const column of relation.columns) {
    const { name } = column;
    const verdict = columns.get(name);
    // A policy cannot have that key. Unlisted, the column is NULL.
    if (!verdict || verdict.isDecided || (verdict.mask && name === "__proto__")) continue;
    const comment = commentOf(verdict.reason, verdict.isDoubtful);
    if (verdict.mask) masks.push({ key: name, value: verdict.mask, comment });
    else {
      shown.push({ value: name, comment, group: PLAIN_REASONS.includes(comment) ? "plain" : undefined });
      if (hasSensitiveName(column, isDeclaredReference(relation, name))) allowed.push({ value: name });
    }
  }
  const references = referencesOf(table).map(({ column, to, reason, doubtful }) => ({
    key: column,
    value: to,
    comment: commentOf(reason, doubtful),
  }));
  const sections = [
    { key: "public_columns", items: doubtsFirst(byReason(shown)), isPacked: true },
    { key: "allow_sensitive", items: allowed, isPacked: true },
    { key: "masks", items: doubtsFirst(masks), isPacked: new Set(masks.map(({ comment }) => comment)).size === 1 },
    { key: "references", items: doubtsFirst(byReason(references)), isPacked: true },
  ];
  return doubtsFirst(sections.filter(({ items }) => items.length > 0));
}

export function tableEntry(table: TableVerdict): Entry {
  const [key, items] = [table.relation.name, ruleEntries(table)];
  const leftAlone = polymorphicOf(table).map(({ column }) => column);
  const comment = leftAlone.length > 0 ? `polymorphic, so without a reference: ${leftAlone.join(", ")}` : undefined;
  return items.length > 0 ? { key, items, comment } : { key, value: {} };
}

function commentOf(reason: string, isDoubtful = false): string {
  return isDoubtful && !reason.startsWith(IN_DOUBT) ? `${IN_DOUBT}: ${reason}` : reason;
}

/** Brings together the entries that can share a line. */
function byReason(entries: readonly Entry[]): Entry[] {
  const others = entries.map(({ comment = "" }) => comment).filter((comment) => !PLAIN_REASONS.includes(comment));
  const order = [...new Set(others), ...PLAIN_REASONS];
  return entries.toSorted((left, right) => order.indexOf(left.comment ?? "") - order.indexOf(right.comment ?? ""));
}

function doubtsFirst(entries: readonly Entry[]): Entry[] {
  return entries.toSorted((left, right) => Number(holdsDoubt(right)) - Number(holdsDoubt(left)));
}

function holdsDoubt({ comment, items }: Entry): boolean {
  return Boolean(comment?.startsWith(IN_DOUBT) || items?.some(holdsDoubt));
}
