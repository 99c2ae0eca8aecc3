import { hasSensitiveName } from "../../disclosure/sensitive-names.ts";
import { isReference } from "../../disclosure/source-schema.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { judgeTables } from "../draft/judge/judge-tables.ts";
import type { Verdict } from "../draft/judge/verdict.ts";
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

/** Judges columns as `init` does. Only a table that some role sees is sampled. */
export async function findSuspicions(
  reader: UnmaskedReader,
  views: readonly RoleView[],
  onProgress: OnProgress,
): Promise<Suspicions> {
  const visible = new Set(views.flatMap(({ disclosure }) => disclosure.tables.names));
  const tables = await judgeTables(reader, onProgress, (name) => visible.has(name));
  return new Map(
    tables.map(({ relation, columns }) => {
      const suspicions = relation.columns.flatMap((column) => {
        const isNamed = hasSensitiveName(column, isReference(relation, column.name));
        const suspicion = suspicionOf(columns.get(column.name) as Verdict, isNamed, visible.has(relation.name));
        return suspicion ? [[column.name, suspicion] as const] : [];
      });
      return [relation.name, new Map(suspicions)];
    }),
  );
}

function suspicionOf(verdict: Verdict, isNamed: boolean, isSampled: boolean): Suspicion | undefined {
  const { kind, mask, isDoubtful, reason } = verdict;
  if (kind && kind !== KINDS.freeText && !isDoubtful) return { strength: "recognised", reason };
  // Without a sample, nearly every column is in doubt.
  if (kind || (mask && isSampled)) return { strength: "possible", reason };
  return isNamed ? { strength: "name", reason: "a sensitive word in its name" } : undefined;
}
