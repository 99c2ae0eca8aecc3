import { isDeepStrictEqual } from "node:util";
import type { Role } from "../../../policy/role.ts";
import type { Entry } from "../../policy-edit/entry.ts";
import { type PolicyEditor, pathOf } from "../../policy-edit/policy-editor.ts";
import { hasPseudonym, hidden, type TableVerdict, takesEitherPseudonym, type Verdict } from "../judge/verdict.ts";
import { type Step, stepsFor } from "../step.ts";
import { asNewTable, type Context, decidedAs, ownRuleOf, settleWithGlobs } from "./add-new.ts";

interface Family {
  readonly roles: readonly Role[];
  readonly judged: readonly TableVerdict[];
  /** Only for the roles of the database that is being updated. */
  readonly contexts: ReadonlyMap<Role, Context>;
}

/**
 * What `parent` has just gained is judged again for each role that extends it, since it may undo that role's own rules:
 * a view may read a table that the role drops. The role then drops or masks it.
 */
export function keepFromHeirs(
  editor: PolicyEditor,
  parent: Role,
  gained: readonly TableVerdict[],
  family: Family,
): Step[] {
  const inherited = new Map(gained.filter(({ leftOut }) => !leftOut).map((table) => [table.relation.name, table]));
  return family.roles
    .filter((role) => role.parent === parent)
    .flatMap((role) => {
      const context = family.contexts.get(role);
      const tables = context ? asHeirSees(inherited, family.judged, context) : onAnotherDatabase(inherited, role);
      const changes = tables.flatMap((table) => changeFrom(inherited.get(table.relation.name) as TableVerdict, table));
      const items = changes.map((change) => entryFor(change, role, context));
      if (items.length > 0) editor.add(pathOf(role), { key: "tables", items });
      return [
        ...changes.flatMap((change) => stepsFor(change, role.name)),
        ...keepFromHeirs(editor, role, tables, family),
      ];
    });
}

/** Nothing is known here of that database, so the role takes no new table, and no new column if it hides any itself. */
function onAnotherDatabase(inherited: ReadonlyMap<string, TableVerdict>, role: Role): TableVerdict[] {
  const gone = [...role.droppedTables, ...role.deniedTables].map((name) => name.toLowerCase());
  const hasOwnMasks =
    role.masksByName.some((globs) => globs.role === role.name) ||
    Object.values(role.tables).some(({ masks }) => Object.keys(masks).length > 0);
  return [...inherited.values()].flatMap((table) => {
    if (gone.includes(table.relation.name.toLowerCase())) return [];
    if (!table.isDecided) return { ...table, leftOut: "this role's database may not have it" };
    const listsColumns = Array.isArray(role.tables[keyIn(role, table.relation.name)]?.public_columns);
    const columns = [...table.columns].map(([name, verdict]): [string, Verdict] => {
      const mayUndo = (hasOwnMasks || listsColumns) && !verdict.isDecided && verdict.mask !== "hide";
      return [name, mayUndo ? hidden("new, and it may undo a mask of this role") : verdict];
    });
    return { ...table, columns: new Map(columns) };
  });
}

/** As the role spells the table. With no database to ask, names that differ only in case are taken for one. */
function keyIn({ tables }: Role, table: string): string {
  if (Object.hasOwn(tables, table)) return table;
  return Object.keys(tables).find((key) => key.toLowerCase() === table.toLowerCase()) ?? table;
}

/** The inherited tables, under verdicts that are never looser than the parent's. */
function asHeirSees(
  inherited: ReadonlyMap<string, TableVerdict>,
  judged: readonly TableVerdict[],
  context: Context,
): TableVerdict[] {
  const { role, disclosure } = context;
  const tables = judged.map((original): TableVerdict => {
    const { name } = original.relation;
    const table = inherited.get(name);
    if (table && !table.isDecided) return asNewTable(table, context);
    const disclosed = disclosure.tables.get(name);
    // A role that lists the columns itself inherits no new one.
    const parents = disclosed && !ownRuleOf(disclosed, role)?.public_columns ? table?.columns : undefined;
    const columns = [...original.columns].map(([column, verdict], at): [string, Verdict] => {
      const [own, ofParent] = [disclosed?.columns[at], parents?.get(column)];
      if (ofParent && !ofParent.isDecided && own?.decidedBy !== "masks") return [column, ofParent];
      return [column, own ? decidedAs(own, verdict) : { ...verdict, isDecided: true }];
    });
    const { relation } = table ?? original;
    return { relation, columns: new Map(columns), isDecided: true, leftOut: disclosed ? undefined : "not listed" };
  });
  settleWithGlobs(tables, context);

  return tables.flatMap((table) => {
    const parents = inherited.get(table.relation.name)?.columns;
    if (!parents || (table.isDecided && table.leftOut)) return [];
    for (const [name, own] of table.columns) {
      if (!own.isDecided) table.columns.set(name, keepingBoth(own, parents.get(name) as Verdict));
    }
    return table;
  });
}

function keepingBoth(own: Verdict, ofParent: Verdict): Verdict {
  if (!own.mask || ofParent.mask === "hide" || isDeepStrictEqual(own.mask, ofParent.mask)) return ofParent;
  if (hasPseudonym(ofParent) && takesEitherPseudonym(own)) return ofParent;
  return ofParent.mask ? hidden(own.reason) : own;
}

/** What the heir must write: that it drops the table, or the columns that it masks more. */
function changeFrom(ofParent: TableVerdict, own: TableVerdict): TableVerdict[] {
  const columns = [...own.columns].filter(
    ([name, verdict]) => !verdict.isDecided && verdict !== ofParent.columns.get(name),
  );
  return own.leftOut || columns.length > 0 ? [{ ...own, columns: new Map(columns) }] : [];
}

function entryFor(
  { relation: { name }, leftOut, columns }: TableVerdict,
  role: Role,
  context: Context | undefined,
): Entry {
  if (leftOut) return { key: name, value: null, comment: `new: ${leftOut}` };
  const [section, written] = context
    ? (context.disclosure.tables.get(name)?.path ?? [])
    : ["tables", keyIn(role, name)];
  const masks = [...columns].map(([key, { mask, reason }]) => ({ key, value: mask, comment: reason }));
  return { key: section === "tables" ? String(written) : name, items: [{ key: "masks", items: masks }] };
}
