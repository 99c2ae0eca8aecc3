import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { RoleView } from "../../gateway/enforcer.ts";
import { Gateway } from "../../gateway/gateway.ts";
import type { Caller, Operation, Reply } from "../../gateway/operation.ts";
import { MOST_PARAMETERS, query } from "../../gateway/operations/query.ts";
import { inspectSchema } from "../../gateway/operations/schema.ts";
import { statistics } from "../../gateway/operations/statistics.ts";
import { toMask } from "../../masks/syntax.ts";
import type { Role } from "../../policy/role.ts";
import { withMasksChanged } from "../../policy/role.ts";
import { numberVariables } from "../../sql/variables.ts";
import type { Evidence } from "./evidence.ts";
import { columnReads, probesFor } from "./probes.ts";

/** A difference counts once it shows this often, with each side steady: a query may read the clock or chance. */
const REPEATS = 8;

export interface Trial {
  readonly gateway: Gateway;
  readonly caller: Caller;
  readonly view: RoleView;
  readonly loggedQueries: readonly string[];
  /** Private, and removed by the caller. */
  readonly folder: string;
  readonly onProgress: (step: string) => void;
}

type Ask = (operation: Operation<unknown>) => Promise<Reply<unknown>>;

export async function prove(trial: Trial): Promise<Evidence> {
  const { view } = trial;
  // It never refuses masked use: privacy must not depend on that.
  const role: Role = { ...view.role, onMaskedUse: "warn", queries: {}, fingerprint: undefined };
  const evidence: Evidence = {
    changed_values: 0,
    removed_rows: 0,
    compared: 0,
    failed: 0,
    inconclusive: 0,
    untouched: [],
    unread: [],
    differences: [],
  };
  await compareUnder(role, join(trial.folder, "1"), trial, evidence);
  // A value cannot change while its pseudonym stays, yet a view, a generated column or an index may give it away.
  const redacting = withMasksChanged(role, (mask) => (mask.kind === "pseudonym" ? toMask("redact") : mask));
  if (view.disclosure.usesPseudonyms) await compareUnder(redacting, join(trial.folder, "2"), trial, evidence);
  for (const list of ["untouched", "unread", "differences"] as const) evidence[list] = [...new Set(evidence[list])];
  return evidence;
}

async function compareUnder(role: Role, folder: string, trial: Trial, evidence: Evidence): Promise<void> {
  const { gateway, caller, view, onProgress } = trial;
  mkdirSync(folder);
  const policy = { ...(await gateway.owner.policy()), roles: [role] };
  const settings = { ...gateway.settings, maxRows: undefined, fingerprint: undefined };
  const twinCaller = { ...caller, tool: "prove" };
  const opened: Gateway[] = [];
  const open = async (database: string): Promise<Gateway> => {
    const each = new Gateway({ policy, lastSound: policy, refresh: async () => {} }, { ...settings, database });
    opened.push(each);
    await each.owner.views();
    return each;
  };
  try {
    const { owner } = await open(gateway.database);
    const [{ disclosure }] = (await owner.views()) as [RoleView];
    const dialect = await owner.dialect();
    const twins = await owner.buildTwins(caller, folder, onProgress);
    evidence.changed_values += twins.changedValues;
    evidence.removed_rows += twins.removedRows;
    evidence.untouched.push(...twins.untouched);
    const [original, twin] = [await open(twins.original), await open(twins.twin)];
    const askOriginal: Ask = (operation) => original.call(twinCaller, operation);
    const askTwin: Ask = (operation) => twin.call(twinCaller, operation);

    const written = [...Object.values(view.role.queries).map(({ sql }) => sql), ...trial.loggedQueries];
    const queries = [...probesFor(disclosure, twins.hiddenTables, dialect), ...new Set(written)];
    const calls: (readonly [string, () => Promise<Operation<unknown>>])[] = [
      ["the schema", async () => inspectSchema({})],
      ...disclosure.tables.names.map((name) => [`statistics of ${name}`, async () => statistics(name)] as const),
      ...queries.map((sql) => [sql, () => withParameters(numberVariables(sql, dialect).sql, askOriginal)] as const),
    ];
    const reads = columnReads(disclosure, dialect);
    for (const [at, [label, operation]] of calls.entries()) {
      onProgress(`comparing replies: ${at + 1} of ${calls.length}`);
      const verdict = await compare(await operation(), askOriginal, askTwin);
      if (verdict === "different") evidence.differences.push(label);
      const isCompared = verdict === "same" || verdict === "different";
      evidence[isCompared ? "compared" : verdict]++;
      const column = reads.get(label);
      if (column !== undefined && !isCompared) evidence.unread.push(column);
    }
  } finally {
    await Promise.all(opened.map((each) => each.close()));
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  }
}

/** The audit log holds no parameter values, so each gets a 1. */
async function withParameters(sql: string, ask: Ask): Promise<Operation<unknown>> {
  const withOnes = (length: number) => query({ query: sql, parameters: Array(length).fill(1), row_limit: Infinity });
  let length = Math.min(sql.split("?").length - 1, MOST_PARAMETERS);
  while (length > 0 && (await ask(withOnes(length))).error?.code === "INVALID_INPUT") length--;
  return withOnes(length);
}

async function compare(
  operation: Operation<unknown>,
  ...sides: [Ask, Ask]
): Promise<"same" | "different" | "failed" | "inconclusive"> {
  let first: string[] | undefined;
  for (let round = 0; round < REPEATS; round++) {
    const replies = await Promise.all(sides.map((ask) => ask(operation)));
    if (replies.some(({ error }) => /RESOURCE_LIMIT|UNAVAILABLE|INTERNAL/.test(error?.code ?? "")))
      return "inconclusive";
    const texts = replies.map((reply) => JSON.stringify(reply));
    first ??= texts;
    if (texts.some((text, side) => text !== first?.[side])) return "inconclusive";
    if (texts[0] === texts[1]) return replies.every(({ ok }) => ok) ? "same" : "failed";
  }
  return "different";
}
