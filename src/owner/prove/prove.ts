import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import type { RoleView } from "../../gateway/enforcer.ts";
import { Gateway } from "../../gateway/gateway.ts";
import type { Caller, Operation, Reply } from "../../gateway/operation.ts";
import { MOST_PARAMETERS, query } from "../../gateway/operations/query.ts";
import { inspectSchema } from "../../gateway/operations/schema.ts";
import { statistics } from "../../gateway/operations/statistics.ts";
import { toSettings } from "../../gateway/settings.ts";
import { isPseudonym } from "../../masks/mask.ts";
import { toMask } from "../../masks/syntax.ts";
import { type Role, withMasksChanged } from "../../policy/role.ts";
import { numberVariables } from "../../sql/variables.ts";
import { LogReader } from "../audit/log-reader.ts";
import type { OnProgress, SharedOptions } from "../options.ts";
import { callerOf, withGateway } from "../with-gateway.ts";
import { conclusionOf, type Evidence, type Proof } from "./evidence.ts";
import { columnReads, probesFor } from "./probes.ts";

/** A query may read the clock or a random number, so a difference counts only if it repeats exactly, this often. */
const REPEATS = 8;
const MOST_LOGGED_QUERIES = 5000;

interface Trial {
  readonly gateway: Gateway;
  readonly caller: Caller;
  readonly view: RoleView;
  readonly loggedQueries: readonly string[];
  readonly onProgress: OnProgress;
}

type Ask = (operation: Operation<unknown>) => Promise<Reply<unknown>>;

/** `folder` takes copies of the data. It must be private, and is removed by the command. */
export async function prove(options: SharedOptions, folder: string, onProgress: OnProgress): Promise<Proof> {
  const loggedQueries = await latestQueries(toSettings(options).auditFile);
  const caller = callerOf(options);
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
  await withGateway({ ...options, audit: "off" }, caller, async (gateway) => {
    const view = await gateway.owner.admit(caller);
    const trial = { gateway, caller, view, loggedQueries, onProgress };
    // Queries that use masked columns are run, not refused: privacy must not depend on that refusal.
    const role: Role = { ...view.role, onMaskedUse: "warn", queries: {}, fingerprint: undefined };
    await compareUnder(role, join(folder, "1"), trial, evidence);
    if (!view.disclosure.usesPseudonyms) return;
    // A pseudonymised value cannot be scrambled, since its pseudonym would change. Yet a view, a generated column or
    // an index may leak it. So a second round redacts those columns.
    const redacting = withMasksChanged(role, (mask) => (isPseudonym(mask) ? toMask("redact") : mask));
    await compareUnder(redacting, join(folder, "2"), trial, evidence);
  });
  for (const list of ["untouched", "unread", "differences"] as const) evidence[list] = [...new Set(evidence[list])];
  return { ...evidence, logged_queries: loggedQueries.length, ...conclusionOf(evidence) };
}

async function latestQueries(auditFile: string | undefined): Promise<string[]> {
  if (!auditFile || !existsSync(auditFile)) return [];
  const queries = new LRUCache<string, true>({ max: MOST_LOGGED_QUERIES });
  await new LogReader(auditFile).forEach(({ sql }) => {
    if (sql) queries.set(sql, true);
  });
  return [...queries.rkeys()];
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
    const { owner } = await open(gateway.target.address);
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
