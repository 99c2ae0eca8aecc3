import { isDeepStrictEqual } from "node:util";
import type { DecidingRule, DisclosedColumn, DisclosedTable, Disclosure } from "../../../disclosure/disclosure.ts";
import type { MaskByName } from "../../../disclosure/masks-by-name.ts";
import { isReference, type SourceSchema } from "../../../disclosure/source-schema.ts";
import { isPseudonym } from "../../../masks/mask.ts";
import { toWritten } from "../../../masks/syntax.ts";
import type { Role, TableRule } from "../../../policy/role.ts";
import { type PolicyEditor, pathOf } from "../../policy-edit/policy-editor.ts";
import { hideDerived, settle } from "../judge/settle.ts";
import { hidden, type TableVerdict, takesEitherPseudonym, type Verdict } from "../judge/verdict.ts";
import { isDrafted } from "../references/drafted-key.ts";
import { ruleEntries, tableEntry } from "../render/entries.ts";
import type { Seen } from "../render/seen-list.ts";
import { NOT_CHOSEN } from "../table-choice.ts";
import { lookAlikesOf, mayBeRenamed, type Successor } from "./renames.ts";

/** A role as it stands, and what is known of the database's past. */
export interface Context {
  readonly role: Role;
  readonly disclosure: Disclosure;
  readonly schema: SourceSchema;
  readonly seen: Seen | undefined;
  readonly successors: readonly Successor[];
  /** False for a table that `init --tables` would not have drafted. */
  isChosen(table: string): boolean;
  readonly maskByName: MaskByName;
}

/**
 * Adds new tables and columns to one role, and gives the verdicts that it wrote.
 * Invariant: only what is known to be new can become readable.
 */
export function addNew(editor: PolicyEditor, judged: readonly TableVerdict[], context: Context): TableVerdict[] {
  const { role, disclosure, seen } = context;
  // The role that lists a table's columns gets its new ones, and those that extend it inherit them.
  const listsColumns = (table: DisclosedTable): boolean => !role.parent || !!ownRuleOf(table, role)?.public_columns;
  const listed = new Map(disclosure.tables.items.filter(listsColumns).map((table) => [table.name, table]));
  const denied = new Set(disclosure.restricted.names);
  const tables = judged.map((table) => {
    const { name } = table.relation;
    // Only the top level gains tables. A named role gets none that the owner did not give it.
    const isNew = role.name === undefined && !listed.has(name) && !denied.has(name) && !seen?.has(name);
    return isNew ? asNewTable(table, context) : asDecided(table, listed.get(name), context);
  });
  settleWithGlobs(tables, context);

  const items = tables.filter(({ isDecided, leftOut }) => !isDecided && !leftOut).map(tableEntry);
  // A policy of summaries alone has no `tables` yet.
  if (items.length > 0) editor.add([], { key: "tables", items });
  return tables.flatMap((table) => {
    const disclosed = listed.get(table.relation.name);
    if (disclosed) addColumns(editor, table, disclosed, context);
    else if (table.isDecided) return [];
    return table;
  });
}

/** To list a new column as public would take it out of the reach of `mask_by_name`, so it gets that mask instead. */
export function settleWithGlobs(tables: readonly TableVerdict[], { maskByName }: Context): void {
  settle(tables);
  const matched = tables.flatMap(({ relation, columns }) =>
    [...columns].flatMap(([name, own]) => {
      const byName = own.isDecided || own.mask === "hide" ? undefined : maskByName(relation, name);
      if (!byName) return [];
      const [mask, reason] = [toWritten(byName.mask), `matches ${byName.glob} in mask_by_name`];
      // Neither of two masks need be the tighter one.
      const agrees =
        own.mask === undefined ||
        isDeepStrictEqual(own.mask, mask) ||
        (isPseudonym(byName.mask) && takesEitherPseudonym(own));
      return { columns, name, verdict: agrees ? { mask, reason } : hidden(`${own.reason}, and ${reason}`) };
    }),
  );
  if (matched.length === 0) return;
  // Held fast while they spread to keys and views.
  for (const { columns, name, verdict } of matched) columns.set(name, { ...verdict, isDecided: true });
  settle(tables);
  for (const { columns, name, verdict } of matched) columns.set(name, verdict);
  hideDerived(tables);
}

export function ownRuleOf({ path: [section, key] }: DisclosedTable, role: Role): TableRule | undefined {
  return section === "tables" ? role.tables[String(key)] : undefined;
}

function addColumns(editor: PolicyEditor, table: TableVerdict, disclosed: DisclosedTable, context: Context): void {
  const { name, path } = disclosed;
  const { role, seen } = context;
  const rule: Readonly<Record<string, unknown>> = { ...ownRuleOf(disclosed, role) };
  const mayShow = rule.public_columns === "all" || (role.name === undefined && seen?.has(name));
  for (const [column, { mask, reason, isDecided }] of table.columns) {
    if (!mayShow && !isDecided) table.columns.set(column, hidden(mask ? reason : `could be public: ${reason}`));
  }
  for (const entry of ruleEntries(table)) {
    if (rule[entry.key as string] !== "all") editor.add([...pathOf(role), ...path.map(String)], entry);
  }
}

export function asNewTable(table: TableVerdict, context: Context): TableVerdict {
  return { ...table, columns: new Map(table.columns), leftOut: table.leftOut ?? whyNotAdded(table, context) };
}

function whyNotAdded({ relation }: TableVerdict, context: Context): string | undefined {
  const { role, schema, seen, successors, disclosure } = context;
  if (!seen) return "not in the policy, perhaps on purpose";
  if (!context.isChosen(relation.name)) return NOT_CHOSEN;
  const earlier = successors.find(({ to }) => to === relation.name);
  if (earlier) return `it may be ${earlier.name} under a new name`;
  const original = lookAlikesOf(relation, seen, schema).find(
    (name) => disclosure.tables.get(name)?.columns.some(({ mask }) => mask) ?? true,
  );
  if (original !== undefined) return `it may be a copy of ${original}, which is not wholly public`;
  if (role.requiresRows) return "it needs `rows`, as require_rows is set";
  const filtered = disclosure.tables.items.find(({ rows, summary }) => rows !== undefined && !summary);
  return filtered && `it may need a row filter, as ${filtered.name} has one`;
}

const hasOwnersMask = (rule: DecidingRule): boolean => rule === "masks" || rule === "mask_by_name";

/** The table as the policy has it. Only its new columns keep the draft's verdict. */
function asDecided(table: TableVerdict, disclosed: DisclosedTable | undefined, { role, seen }: Context): TableVerdict {
  const { relation } = table;
  const before = seen?.get(relation.name);
  const showsAll = disclosed && ownRuleOf(disclosed, role)?.public_columns === "all";
  const isNew = ({ name, decidedBy }: DisclosedColumn): boolean =>
    !before?.includes(name) &&
    (showsAll ? before !== undefined && !hasOwnersMask(decidedBy) : decidedBy === "not listed");

  const columns = [...table.columns].map(([name, verdict], at): [string, Verdict] => {
    const column = disclosed?.columns[at];
    if (!column) return [name, { ...verdict, isDecided: true }];
    if (!isNew(column)) return [name, decidedAs(column, verdict)];
    if (relation.kind === "view") return [name, hidden("new in a view, which may read what is masked")];
    const earlier = before && mayBeRenamed(name, before, [...table.columns.keys()]);
    return [name, earlier && verdict.mask !== "hide" ? hidden(`it may be ${earlier} under a new name`) : verdict];
  });
  const foreignKeys = relation.foreignKeys.filter(
    (key) => !(isDrafted(key) && disclosed && isReference(disclosed, key.pairs[0].column)),
  );
  return {
    relation: { ...relation, foreignKeys },
    columns: new Map(columns),
    isDecided: true,
    leftOut: disclosed ? undefined : "not listed",
  };
}

export function decidedAs({ mask }: DisclosedColumn, { reason }: Verdict): Verdict {
  return { mask: mask && (isPseudonym(mask) ? toWritten(mask) : "hide"), reason, isDecided: true };
}
