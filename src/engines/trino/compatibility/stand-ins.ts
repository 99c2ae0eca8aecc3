import type { DisclosedColumn } from "../../../disclosure/disclosure.ts";
import type { Token } from "../../../sql/tokens.ts";
import { type Cte, cteName, UNIQUE_NAME } from "../guard/guarded-query.ts";
import type { Lookup } from "../guard/lookup-sql.ts";
import type { Mention } from "../guard/projection.ts";
import { type TrinoType, typeSql } from "../types.ts";
import { ANY_ROW, lookupIn } from "./plan-conditions.ts";

// Trino plans the caller's query over stand-ins, which have the disclosed types and no data. So its errors can be quoted,
// and the conditions that it moves down to a stand-in are those that the real table can be put to beforehand.

interface PlanNode {
  readonly name: string;
  readonly descriptor: Readonly<Record<string, string | undefined>>;
  readonly outputs: readonly { readonly symbol?: string; readonly name?: string }[];
  readonly children: readonly PlanNode[];
}

/** The planner does not look into an array, so it knows nothing of the rows. The first field tells whose they are. */
export function standInFor({ columns, types }: Mention, at: number): Cte {
  const fields = columns.map(({ name }, place) => `c${place} ${typeSql(types.shown.get(name) as TrinoType)}`);
  const rows = `UNNEST(CAST(ARRAY[] AS array(row(${[`${cteName(at)} integer`, ...fields]}))))`;
  return { columns, select: `SELECT ${columns.map((_, place) => `c${place}`).join(", ") || "1"} FROM ${rows}` };
}

export interface StandInPlan {
  /** For each mention. */
  readonly lookups: readonly Lookup[];
  /** Of those that could start a stage of their own. */
  readonly stepCount: number;
}

/** Takes the JSON of a distributed plan. A CTE of the caller's is in it once for each use. */
export function readPlan(plan: string, mentions: readonly Mention[], callers: readonly Token[]): StandInPlan {
  let stepCount = 0;
  const uses = mentions.map((): Lookup[] => []);
  const marker = new RegExp(String.raw`^\[[^:]*:array\(row\("?${UNIQUE_NAME}_(\d+)`);
  const visit = ({ name, descriptor, outputs, children }: PlanNode, above: string | undefined): void => {
    const at = Number(marker.exec(descriptor.unnest ?? "")?.[1]);
    const columns = mentions[at]?.columns;
    if (columns) {
      const symbols = outputs.slice(1).map((output, place) => [output.symbol ?? output.name, columns[place]]);
      const isWhole = above !== undefined && symbols.length === columns.length;
      uses[at]?.push(isWhole ? lookupIn(above, new Map(symbols as [string, DisclosedColumn][]), callers) : ANY_ROW);
    }
    const passesAllRows = name === "Project" || name === "LocalExchange";
    const condition = name.startsWith("Filter") ? descriptor.filterPredicate : passesAllRows ? above : undefined;
    if (!passesAllRows && !name.startsWith("Filter")) stepCount++;
    for (const child of children) visit(child, condition);
  };
  for (const fragment of Object.values<PlanNode>(JSON.parse(plan))) visit(fragment, undefined);
  return { lookups: uses.map((parts) => ({ kind: "or", parts })), stepCount };
}
