import { othersBehind } from "../../disclosure/column-sources.ts";
import { readsValue, tracedReads } from "../../disclosure/disclosure.ts";
import { hasSensitiveName } from "../../disclosure/sensitive-names.ts";
import { isReference, type SourceRelation } from "../../disclosure/source-schema.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { judgeTables } from "../draft/judge/judge-tables.ts";
import type { TableVerdict, Verdict } from "../draft/judge/verdict.ts";
import { KINDS } from "../draft/judge/vocabulary/kinds.ts";
import type { OnProgress } from "../options.ts";
import type { UnmaskedReader } from "../unmasked-reader.ts";

/** Why a column looks sensitive. */
export interface Suspicion {
  /** `recognised` as one kind of personal or secret data; `possible`, as free text is; or harmless but for its `name`. */
  readonly strength: "recognised" | "possible" | "name";
  /** It never holds a value. */
  readonly reason: string;
}

/** By table, then column. */
export type Suspicions = ReadonlyMap<string, ReadonlyMap<string, Suspicion>>;

/** Judges columns as `init` does. Only a table that some role sees, or reads through another, is sampled. */
export async function findSuspicions(
  reader: UnmaskedReader,
  views: readonly RoleView[],
  onProgress: OnProgress,
): Promise<Suspicions> {
  const visible = new Set(views.flatMap(({ disclosure }) => disclosure.tables.names));
  const behind = new Set(views.flatMap(tablesBehind));
  const tables = await judgeTables(reader, onProgress, (name) => visible.has(name) || behind.has(name));
  const alone = new Map(tables.map((table) => [table.relation.name, suspicionsIn(table, visible)]));
  return new Map(
    tables.map((table) => {
      const { relation } = table;
      const inherited = wasSampled(table) ? [] : namesakesBehind(relation, alone);
      return [relation.name, new Map([...(alone.get(relation.name) ?? []), ...inherited])];
    }),
  );
}

const wasSampled = ({ relation, leftOut }: TableVerdict): boolean => !leftOut && relation.kind !== "view";

function tablesBehind(view: RoleView): string[] {
  return view.disclosure.tables.items.flatMap((table) => {
    const columns = table.summary ? [] : table.columns.filter(readsValue);
    return [...new Set(columns.flatMap((column) => othersBehind(table, column, view).map((source) => source.table)))];
  });
}

function suspicionsIn(table: TableVerdict, visible: ReadonlySet<string>): Map<string, Suspicion> {
  const { relation, columns } = table;
  const suspicions = relation.columns.flatMap((column) => {
    const verdict = columns.get(column.name) as Verdict;
    const reason = wasSampled(table) ? verdict.reason : verdict.reason.replace("no values", "not sampled");
    const isNamed = hasSensitiveName(column, isReference(relation, column.name));
    const suspicion = suspicionOf({ ...verdict, reason }, isNamed, wasSampled(table) || visible.has(relation.name));
    return suspicion ? [[column.name, suspicion] as const] : [];
  });
  return new Map(suspicions);
}

/** A view or partition is not sampled. Its column is taken for the recognised one of the same name that it reads. */
function namesakesBehind(relation: SourceRelation, alone: Suspicions): [string, Suspicion][] {
  const recognised = (table: string, column: string): Suspicion | undefined => {
    const suspicion = alone.get(table)?.get(column);
    return suspicion?.strength === "recognised" ? suspicion : undefined;
  };
  return relation.columns.flatMap(({ name }) =>
    tracedReads(relation).flatMap((read): [string, Suspicion][] => {
      const source = read.columns.includes(name) && !recognised(relation.name, name) && recognised(read.relation, name);
      return source ? [[name, { ...source, reason: `${source.reason} in ${read.relation}` }]] : [];
    }),
  );
}

function suspicionOf(verdict: Verdict, isNamed: boolean, doubtCounts: boolean): Suspicion | undefined {
  const { kind, mask, isDoubtful, reason } = verdict;
  if (kind && kind !== KINDS.freeText && !isDoubtful) return { strength: "recognised", reason };
  // Without a sample, nearly every column is in doubt. That is worth saying only of a table that a role sees.
  if (kind || (mask && doubtCounts)) return { strength: "possible", reason };
  return isNamed ? { strength: "name", reason: "a sensitive word in its name" } : undefined;
}
