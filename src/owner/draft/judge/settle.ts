import { isDeepStrictEqual } from "node:util";
import { tracedReads } from "../../../disclosure/disclosure.ts";
import { type ForeignKey, keyColumnsOf, type SourceRelation } from "../../../disclosure/source-schema.ts";
import { draftedKeyOf, isDrafted } from "../references/drafted-key.ts";
import { NOT_CHOSEN } from "../table-choice.ts";
import { FOLDED_PSEUDONYM, hasPseudonym, hidden, shown, type TableVerdict, type Verdict } from "./verdict.ts";
import { KINDS, type Kind } from "./vocabulary/kinds.ts";

/** One end of a foreign key. */
interface End {
  readonly table: TableVerdict;
  readonly column: string;
  readonly linked: End[];
  isReference: boolean;
}

/** A reference named for one of these tells what its parent holds, even where the parent's name does not. */
const KINDS_OF_THE_PARENT: readonly (Kind | undefined)[] = [
  KINDS.email,
  KINDS.phone,
  KINDS.identifier,
  KINDS.payment,
  KINDS.secret,
];

/**
 * Makes masks follow foreign keys, and keeps generated columns and views from undoing them. Edits `tables`, and gives a
 * table a new `relation` where a drafted key must not be written.
 */
export function settle(tables: readonly TableVerdict[]): void {
  const byName = new Map(tables.map((table) => [table.relation.name, table]));
  hideDerived(tables);
  for (const group of linkedColumns(byName)) maskAlike(group);
  hideDerived(tables);
  // A view's `reads` includes all that the views under it read, so sorting by their number puts inner views first.
  const views = tables.filter((table) => table.relation.kind === "view" && tracedReads(table.relation).length > 0);
  views.sort((left, right) => tracedReads(left.relation).length - tracedReads(right.relation).length);
  for (const view of views) judgeView(view, byName);
  for (const table of tables) dropUnwritableKeys(table, byName);
}

/** Hides the columns that would repeat a masked one. A mask of their own is not enough, since it may show another part. */
export function hideDerived(tables: readonly TableVerdict[]): void {
  const byName = new Map(tables.map((table) => [table.relation.name, table]));
  for (const table of tables) if (table.relation.kind === "table") judgeInherited(table, byName);
  for (const table of tables) judgeGenerated(table);
}

/** A reference would name a table that the policy leaves out. By now the key has passed its masks on. */
function dropUnwritableKeys(table: { relation: SourceRelation }, tables: ReadonlyMap<string, TableVerdict>): void {
  const { relation } = table;
  const foreignKeys = relation.foreignKeys.filter(
    (key) => !isDrafted(key) || (key.evidence !== "unread parent" && !tables.get(key.referencedTable)?.leftOut),
  );
  if (foreignKeys.length < relation.foreignKeys.length) table.relation = { ...relation, foreignKeys };
}

const verdictAt = ({ table, column }: Pick<End, "table" | "column">): Verdict => table.columns.get(column) as Verdict;

function revise({ table, column }: Pick<End, "table" | "column">, verdict: Verdict): void {
  if (!verdictAt({ table, column }).isDecided) table.columns.set(column, verdict);
}

function judgeGenerated(table: TableVerdict): void {
  for (const { name, generatedFrom } of table.relation.columns) {
    const withMask = generatedFrom?.find((source) => table.columns.get(source)?.mask);
    if (withMask === undefined || table.columns.get(name)?.mask === "hide") continue;
    revise({ table, column: name }, hidden(`generated from ${withMask}, which is masked`));
  }
}

/** Tables that inherit from one another share rows, so what one masks the other must. */
function judgeInherited(table: TableVerdict, tables: ReadonlyMap<string, TableVerdict>): void {
  for (const { relation, columns } of tracedReads(table.relation)) {
    const source = tables.get(relation);
    if (!source || source.relation.partitionOf !== undefined) continue;
    if (source.leftOut && !table.isDecided) table.leftOut ??= `it shares rows with ${relation}, which is left out`;
    for (const column of columns) {
      const [ofSource, own] = [source.columns.get(column)?.mask, table.columns.get(column)];
      if (!ofSource || !own || own.mask === "hide" || isDeepStrictEqual(own.mask, ofSource)) continue;
      if (hasPseudonym(own) && hasPseudonym({ mask: ofSource })) revise({ table, column }, { ...own, mask: ofSource });
      else revise({ table, column }, hidden(`shares rows with ${relation}.${column}, which is masked`));
    }
  }
}

/** The sets of columns that foreign keys tie together, through any number of tables. */
function linkedColumns(tables: ReadonlyMap<string, TableVerdict>): End[][] {
  const ends = new Map<string, End>();
  const endAt = (table: TableVerdict, column: string): End => {
    const id = JSON.stringify([table.relation.name, column]);
    if (!ends.has(id)) ends.set(id, { table, column, linked: [], isReference: false });
    return ends.get(id) as End;
  };
  for (const table of tables.values()) {
    const keys = table.relation.foreignKeys.filter((key) => !isOverruled(key, table));
    for (const { column, referencedTable, referencedColumn } of keyColumnsOf({ foreignKeys: keys })) {
      const parent = tables.get(referencedTable);
      const verdict = verdictAt({ table, column });
      if (verdict.kind?.form === "trait") {
        // `gender_id` has so few values that its pseudonyms would give them away. So it is hidden, and no longer joins.
        revise({ table, column }, { ...verdict, mask: "hide" });
      } else if (parent) {
        const [from, to] = [endAt(table, column), endAt(parent, referencedColumn)];
        from.isReference = !keepsItsMask(from);
        from.linked.push(to);
        to.linked.push(from);
      }
    }
  }
  const waiting = new Set(ends.values());
  const groups: End[][] = [];
  for (const first of waiting) {
    const group = new Set([first]);
    for (const end of group) {
      waiting.delete(end);
      for (const other of end.linked) group.add(other);
    }
    groups.push([...group]);
  }
  return groups;
}

/** No reference is written for a column that the owner has decided, so our guess about it must change nothing. */
function isOverruled(key: ForeignKey, table: TableVerdict): boolean {
  return isDrafted(key) && verdictAt({ table, column: key.pairs[0].column }).isDecided === true;
}

const evidenceAt = ({ table, column }: End) => draftedKeyOf(table.relation, column)?.evidence;

/** A drafted key may be wrong, so it takes no mask away: the column passes its mask on, as a parent does. */
function keepsItsMask(end: End): boolean {
  return evidenceAt(end) !== undefined && verdictAt(end).mask !== undefined;
}

/** Joined columns need one mask, or the join breaks. A parent that the policy already decides sets it. */
function maskAlike(group: readonly End[]): void {
  const listed = group.filter((end) => verdictAt(end).isDecided && !end.table.leftOut);
  const parents = listed.filter((end) => !end.isReference);
  const deciding = parents.length > 0 ? parents : group;
  const withMask = deciding.filter((end) => verdictAt(end).mask);
  const cause =
    withMask.find((end) => !end.isReference) ??
    withMask.find((end) => KINDS_OF_THE_PARENT.includes(verdictAt(end).kind));
  if (!cause) {
    for (const end of group) if (end.isReference && evidenceAt(end) !== "unread parent") revise(end, shown("key"));
    return;
  }
  const verdict = verdictAt(cause);
  // Where the owner chose another mask than a pseudonym, a pseudonym would show more than they meant to.
  const alike: Partial<Verdict> =
    verdict.isDecided && !hasPseudonym(verdict) ? { mask: "hide" } : pseudonymFor(group, [...parents, ...listed]);
  const joins = `joins with ${cause.table.relation.name}.${cause.column}`;
  const following: Verdict =
    cause.table.leftOut === NOT_CHOSEN && !verdict.kind
      ? { ...alike, reason: `${joins}, which was not read`, isDoubtful: true }
      : { ...alike, reason: `${joins}, which is masked` };
  for (const end of group) {
    // Had the parent been read, this might have proved to be no key, and kept its own mask.
    if (evidenceAt(end) === "unread parent" && verdictAt(end).mask) continue;
    revise(end, end === cause ? { ...verdict, ...alike } : following);
  }
}

/** The two forms of pseudonym do not join each other, and one that the policy has must stay. */
function pseudonymFor(group: readonly End[], decided: readonly End[]): Partial<Verdict> {
  const existing = decided.map(verdictAt).find(hasPseudonym);
  if (existing) return { mask: existing.mask, joinsDecided: true };
  if (group.some((end) => verdictAt(end).needsCase)) return { mask: "pseudonym" };
  const folds = group
    .map(verdictAt)
    .some(
      ({ kind, ignoresCase, mask }) => kind === KINDS.email || ignoresCase || isDeepStrictEqual(mask, FOLDED_PSEUDONYM),
    );
  return { mask: folds ? FOLDED_PSEUDONYM : "pseudonym" };
}

/** What a view reads is known only for the whole view, so one source column with a mask leaves all of it out. */
function judgeView(view: TableVerdict, tables: ReadonlyMap<string, TableVerdict>): void {
  if (view.isDecided) return;
  for (const { relation, columns } of tracedReads(view.relation)) {
    let source = tables.get(relation);
    // A partition is judged through the table that it is a part of.
    while (source?.relation.partitionOf !== undefined) source = tables.get(source.relation.partitionOf);
    const withMask = columns.find((column) => source?.columns.get(column)?.mask);
    if (!source || source.leftOut) view.leftOut ??= `it reads ${relation}, which is left out`;
    else if (withMask !== undefined) view.leftOut ??= `it reads ${relation}.${withMask}, which is masked`;
  }
  for (const column of view.columns.keys()) revise({ table: view, column }, shown("made of public columns"));
}
