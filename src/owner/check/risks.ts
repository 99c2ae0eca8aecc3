import { type DisclosedColumn, type DisclosedTable, isPublic, readsValue } from "../../disclosure/disclosure.ts";
import { keyColumnsOf } from "../../disclosure/source-schema.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { byDatabase } from "../../gateway/targets.ts";
import type { Family } from "../../sql/type-families.ts";
import { settle } from "../draft/judge/settle.ts";
import type { TableVerdict, Verdict } from "../draft/judge/verdict.ts";
import { judgeDatabase } from "../draft/judge-database.ts";
import { draftedKeyOf } from "../draft/references/drafted-key.ts";
import type { OnProgress } from "../options.ts";

/** Types into which a person can put anything. */
const OPEN_ENDED: readonly Family[] = ["text", "structure", "binary"];

/** A column that needs a person's eye. */
export interface Risk {
  readonly kind: "public in doubt" | "public text" | "hidden in doubt" | "reference in doubt";
  readonly table: string;
  readonly column: string;
  /** What `init` makes of it. It never holds a value. */
  readonly reason: string;
  /** Those in which it is so. Null is the top level. */
  readonly roles: (string | null)[];
}

/** Judges each database as `init` would, from its names and a sample, and holds that against what the roles show. */
export async function risksOf(views: readonly RoleView[], onProgress: OnProgress): Promise<Risk[]> {
  const risks = new Map<string, Risk>();
  for (const group of byDatabase(views)) {
    const { tables } = await judgeDatabase(group[0].target, onProgress);
    settle(tables);
    const judged = new Map(tables.map((table) => [table.relation.name, table]));
    for (const { role, disclosure } of group) {
      for (const risk of disclosure.tables.items.flatMap((table) => risksIn(table, judged.get(table.name)))) {
        const key = JSON.stringify(risk);
        risks.set(key, { ...risk, roles: [...(risks.get(key)?.roles ?? []), role.name ?? null] });
      }
    }
  }
  return [...risks.values()];
}

function risksIn({ name: table, columns, foreignKeys }: DisclosedTable, judged?: TableVerdict): Omit<Risk, "roles">[] {
  if (!judged) return [];
  const ofColumns = columns.flatMap((column) => {
    const verdict = judged.columns.get(column.name);
    const kind = verdict && kindOf(column, verdict);
    return kind ? { kind, table, column: column.name, reason: verdict.reason } : [];
  });
  const ofReferences = keyColumnsOf({ foreignKeys }).flatMap(({ column, referencedTable }) => {
    const drafted = draftedKeyOf(judged.relation, column);
    if (!drafted?.isDoubtful || drafted.referencedTable !== referencedTable) return [];
    return { kind: "reference in doubt", table, column, reason: `to ${referencedTable}: ${drafted.reason}` } as const;
  });
  return [...ofColumns, ...ofReferences];
}

function kindOf(column: DisclosedColumn, { mask, isDoubtful }: Verdict): Risk["kind"] | undefined {
  if (!isPublic(column)) return mask && isDoubtful && !readsValue(column) ? "hidden in doubt" : undefined;
  if (mask || isDoubtful) return "public in doubt";
  return OPEN_ENDED.includes(column.family) ? "public text" : undefined;
}
