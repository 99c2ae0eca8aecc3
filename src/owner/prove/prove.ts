import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import type { Disclosure } from "../../disclosure/disclosure.ts";
import { lookupsOfQuery } from "../../disclosure/lookups.ts";
import { ConfigError } from "../../errors.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { Gateway } from "../../gateway/gateway.ts";
import type { Target } from "../../gateway/known-engines.ts";
import type { Caller, Operation } from "../../gateway/operation.ts";
import { query } from "../../gateway/operations/query.ts";
import { inspectSchema } from "../../gateway/operations/schema.ts";
import { statistics } from "../../gateway/operations/statistics.ts";
import type { Scratch, Twins } from "../../gateway/owner-access.ts";
import { toSettings } from "../../gateway/settings.ts";
import { isPseudonym } from "../../masks/mask.ts";
import { toMask } from "../../masks/syntax.ts";
import { type Role, withMasksChanged } from "../../policy/role.ts";
import type { Dialect } from "../../sql/dialect.ts";
import { LogReader } from "../audit/log-reader.ts";
import type { OnProgress } from "../options.ts";
import { callerOf, withGateway } from "../with-gateway.ts";
import { noteBlindSpots, noteEmptyViews } from "./blind-spots.ts";
import { type Ask, compare } from "./compare.ts";
import { addTwins, type Causes, type Evidence, noEvidence, type Proof, toProof } from "./evidence.ts";
import { functionProbes } from "./function-probes.ts";
import { loggedWithValues, namedWithValues } from "./parameters.ts";
import type { Probe } from "./probe.ts";
import { probesFor } from "./probes.ts";
import { type ProveOptions, scratchOf } from "./scratch.ts";
import type { ScratchDatabases } from "./scratch-databases.ts";

const MOST_LOGGED_QUERIES = 5000;

/** Where copies of the data go. The command removes what is left in either. */
export interface Workspace {
  /** It must be private. */
  readonly folder: string;
  readonly databases: ScratchDatabases;
}

interface Trial {
  readonly gateway: Gateway;
  readonly caller: Caller;
  readonly view: RoleView;
  readonly loggedQueries: readonly string[];
  readonly workspace: Workspace;
  readonly scratch: Scratch | undefined;
  readonly evidence: Evidence;
  readonly causes: Causes;
  readonly onProgress: OnProgress;
}

interface Call {
  readonly label: string;
  readonly probe?: Probe;
  /** Set on a named query. */
  readonly name?: string;
  /** Undefined for a look-up that finds nothing. */
  operation(ask: Ask): Operation<unknown> | Promise<Operation<unknown> | undefined>;
}

export async function prove(options: ProveOptions, workspace: Workspace, onProgress: OnProgress): Promise<Proof> {
  const loggedQueries = await latestQueries(toSettings(options).auditFile);
  const caller = callerOf(options);
  const evidence = noEvidence();
  const causes: Causes = { readersOfKept: new Map(), listsOnlyViews: false };
  await withGateway({ ...options, audit: "off" }, caller, async (gateway) => {
    const view = await gateway.owner.admit(caller);
    const scratch = scratchOf(options, view.target, workspace.databases);
    const trial = { gateway, caller, view, loggedQueries, workspace, scratch, evidence, causes, onProgress };
    // Queries that use masked columns are run, not refused: privacy must not depend on that refusal.
    const role: Role = { ...view.role, onMaskedUse: "warn", queries: {}, fingerprint: undefined };
    await compareUnder(role, "1", trial);
    if (!view.disclosure.usesPseudonyms) return;
    // A pseudonymised value cannot be scrambled, since its pseudonym would change. Yet a view, a generated column or
    // an index may leak it. So a second round redacts those columns.
    const redacting = withMasksChanged(role, (mask) => (isPseudonym(mask) ? toMask("redact") : mask));
    await compareUnder(redacting, "2", trial);
  });
  return toProof(evidence, causes, loggedQueries.length);
}

async function latestQueries(auditFile: string | undefined): Promise<string[]> {
  if (!auditFile || !existsSync(auditFile)) return [];
  const queries = new LRUCache<string, true>({ max: MOST_LOGGED_QUERIES });
  await new LogReader(auditFile).forEach(({ sql }) => {
    if (sql) queries.set(sql, true);
  });
  return [...queries.rkeys()];
}

async function compareUnder(role: Role, round: string, trial: Trial): Promise<void> {
  const { gateway, caller, view, workspace, scratch, evidence, onProgress } = trial;
  const folder = join(workspace.folder, round);
  mkdirSync(folder);
  // With a `database` of its own, the role would read that in the place of both twins, and they would always agree.
  const movable = { ...role, database: undefined, schema: view.target.schema };
  const policy = { ...(await gateway.owner.policy()), roles: [movable] };
  const opened: Gateway[] = [];
  const open = async ({ address: database, passwordCommand }: Target): Promise<Gateway> => {
    const settings = { ...gateway.settings, maxRows: undefined, fingerprint: undefined, database, passwordCommand };
    const each = new Gateway({ policy, lastSound: policy, refresh: async () => {} }, settings);
    opened.push(each);
    await each.owner.views();
    return each;
  };
  const askerOf = async (address: string, { passwordCommand }: Twins): Promise<Ask> => {
    const twin = await open({ address, passwordCommand });
    return (operation) => twin.call({ ...caller, tool: "prove" }, operation);
  };
  try {
    const { owner } = await open(view.target);
    const [{ disclosure }] = (await owner.views()) as [RoleView];
    const twins = await owner.buildTwins(caller, folder, onProgress, scratch);
    addTwins(evidence, twins);
    noteBlindSpots(disclosure, twins, evidence, trial.causes);
    const calls = callsFor(disclosure, twins, view.dialect, trial);
    try {
      const original = await askerOf(twins.original, twins);
      const called = await compareAll(calls, [original, await askerOf(twins.twin, twins)], trial);
      for (const { signature } of twins.functions ?? []) {
        if (!called.has(signature))
          evidence.untouched.push(`the function ${signature} (no call with public columns could be compared)`);
      }
      await noteEmptyViews(disclosure, original, evidence);
    } catch (error) {
      if (!(error instanceof ConfigError && twins.notRebuilt?.length)) throw error;
      // The policy needs something that the twins lack, such as a function.
      evidence.not_rebuilt.unshift(`the policy (${error.message})`);
      evidence.unread.push(...calls.flatMap(({ probe }) => probe?.reads ?? []));
    }
  } finally {
    await Promise.all(opened.map((each) => each.close()));
    rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
    // What fails here is tried again, and reported, when the command ends.
    await workspace.databases.dropAll();
  }
}

function callsFor(
  disclosure: Disclosure,
  twins: Twins,
  dialect: Dialect,
  { view, caller, loggedQueries }: Trial,
): Call[] {
  const values = disclosure.variables.flatMap((name) => caller.variables?.[name] ?? []);
  const hiddenTables = twins.hiddenTablesInSql ?? twins.hiddenTables.map((name) => dialect.quoteName(name));
  const named = Object.entries(view.role.queries);
  const logged = loggedQueries.filter((sql) => !named.some(([, each]) => each.sql === sql));
  const probes = [
    ...probesFor(disclosure, hiddenTables, values, dialect),
    ...functionProbes(twins.functions ?? [], disclosure, dialect),
  ];
  return [
    { label: "the schema", operation: () => inspectSchema({}) },
    ...disclosure.tables.names.map((name) => ({ label: `statistics of ${name}`, operation: () => statistics(name) })),
    ...probes.map((probe) => ({
      label: probe.sql,
      probe,
      operation: () => query({ query: probe.sql, parameters: probe.parameters, row_limit: Infinity }),
    })),
    ...named.map(([name, each]) => ({
      label: each.sql,
      name,
      operation: (ask: Ask) =>
        namedWithValues(each, lookupsOfQuery(name, view.role, view.disclosure, dialect), dialect, ask),
    })),
    ...logged.map((sql) => ({ label: sql, operation: (ask: Ask) => loggedWithValues(sql, dialect, ask) })),
  ];
}

/** Returns the signatures of the listed functions whose results were compared. */
async function compareAll(
  calls: readonly Call[],
  sides: [Ask, Ask],
  { evidence, onProgress }: Trial,
): Promise<Set<string>> {
  const called = new Set<string>();
  for (const [at, { label, probe, name, operation }] of calls.entries()) {
    onProgress(`comparing replies: ${at + 1} of ${calls.length}`);
    const chosen = await operation(sides[0]);
    if (!chosen) {
      evidence.untouched.push(`the named query ${name} (no value that was tried gave its look-up a match)`);
      continue;
    }
    const outcome = await compare(chosen, sides, probe?.expected);
    if (outcome === "different") evidence.differences.push(label);
    const isCompared = outcome === "same" || outcome === "different";
    evidence[isCompared ? "compared" : outcome]++;
    if (name !== undefined && !isCompared) {
      const cause =
        outcome === "failed" ? "it got the same error from both" : "it hit a limit, or changes on every call";
      evidence.untouched.push(`the named query ${name} (${cause})`);
    }
    if (!probe) continue;
    if (probe.calls !== undefined && isCompared) called.add(probe.calls);
    evidence.probes++;
    if (outcome === "failed" && !probe.mayFail) evidence.failed_probes.push(label);
    if (probe.reads !== undefined && !isCompared) evidence.unread.push(probe.reads);
  }
  return called;
}
