import { ownerSqlOf } from "../disclosure/disclosure.ts";
import { Refusal } from "../errors.ts";
import { ignoresValue } from "../masks/mask.ts";
import type { QueryRequest, QueryResult } from "./query.ts";
import { hiddenOrder, wouldMislead, wrongParameterCount } from "./refusals.ts";
import { RowCollector } from "./row-collector.ts";
import { RunFailed, type RunFailure, type Session } from "./session.ts";

type Request = Pick<QueryRequest, "parameters" | "limits" | "refusesHiddenUse" | "dryRun" | "onRead">;

/** The way of every query, on every engine. */
export async function runQuery<Sent extends Request>(session: Session<Sent>, request: Sent): Promise<QueryResult> {
  const analysis = await session.analyse(request);

  // An engine may bind secrets, such as the key, after the caller's parameters. This also stops a `$3` from reading one.
  const given = request.parameters.length;
  if (analysis.parameterCount !== given) throw wrongParameterCount(analysis.parameterCount, given);

  const maskedUses = analysis.uses.flatMap(({ table, column: { name, mask, summarisedIn } }) =>
    mask ? { name: `${table.name}.${name}`, mask, summarisedIn } : [],
  );
  const hiddenUses = maskedUses.filter(({ mask }) => ignoresValue(mask));
  if (request.refusesHiddenUse && hiddenUses.length > 0) throw wouldMislead(hiddenUses);

  const found = { tables: analysis.tables.map(({ name }) => name), maskedUses };
  try {
    const prepared = await analysis.prepare();
    if (request.dryRun) return { ...found, columns: await prepared.compile(), notes: [], rows: [] };
    for await (const plan of prepared.plans()) {
      if (plan.hasHiddenOrder) continue;
      const collector = new RowCollector(request.limits);
      request.onRead?.(analysis.columnsRead);
      await plan.read((row) => collector.add(row));
      return { ...found, columns: plan.columns, notes: plan.notes, ...collector.collected };
    }
  } catch (error) {
    throw error instanceof RunFailed ? refusalFor(error.failure) : error;
  }
  throw hiddenOrder();
}

/** The caller's SQL sees only disclosed values, so its errors can be quoted. Any other SQL sees raw ones. */
function refusalFor({
  message,
  plainCause,
  hint,
  readInPlace,
  mayComeFromDatabaseCode,
  forOwner,
}: RunFailure): Refusal {
  const mayQuoteHidden = mayComeFromDatabaseCode || readInPlace.some((table) => ownerSqlOf(table).length > 0);
  const cause = mayQuoteHidden ? plainCause : message;
  return new Refusal("QUERY_FAILED", `The query failed while running${cause ? `: ${cause}` : ""}.`, {
    hint,
    reason: "The query failed while running.",
    forOwner: mayQuoteHidden ? forOwner : undefined,
  });
}
