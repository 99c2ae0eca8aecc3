import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { ConfigError } from "../../errors.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { Gateway } from "../../gateway/gateway.ts";
import type { Target } from "../../gateway/known-engines.ts";
import type { Caller } from "../../gateway/operation.ts";
import type { Scratch, Twins } from "../../gateway/owner-access.ts";
import { toSettings } from "../../gateway/settings.ts";
import type { Role } from "../../policy/role.ts";
import { LogReader } from "../audit/log-reader.ts";
import type { OnProgress } from "../options.ts";
import { callerOf, withGateway } from "../with-gateway.ts";
import { noteBlindSpots, noteEmptyViews, noteQueriesOfSummaries } from "./blind-spots.ts";
import { type Call, callsFor, summaryCalls } from "./calls.ts";
import { type Ask, compare } from "./compare.ts";
import { addTwins, type Causes, type Evidence, noEvidence, type Proof, toProof } from "./evidence.ts";
import { type Round, roundsFor } from "./rounds.ts";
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

export async function prove(options: ProveOptions, workspace: Workspace, onProgress: OnProgress): Promise<Proof> {
  const loggedQueries = await latestQueries(toSettings(options).auditFile);
  const caller = callerOf(options);
  const evidence = noEvidence();
  const causes: Causes = { readersOfKept: new Map(), listsOnlyViews: false };
  await withGateway({ ...options, audit: "off" }, caller, async (gateway) => {
    const view = await gateway.owner.admit(caller);
    const scratch = scratchOf(options, view.target, workspace.databases);
    const trial = { gateway, caller, view, loggedQueries, workspace, scratch, evidence, causes, onProgress };
    noteQueriesOfSummaries(view.role, view.dialect, evidence);
    for (const [at, round] of roundsFor(view.role, view.disclosure).entries())
      await compareIn(round, String(at + 1), trial);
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

async function compareIn(round: Round, number: string, trial: Trial): Promise<void> {
  const { gateway, caller, view, workspace, scratch, evidence, onProgress } = trial;
  const folder = join(workspace.folder, number);
  mkdirSync(folder);
  const served = await gateway.owner.policy();
  const opened: Gateway[] = [];
  const open = async ({ address: database, passwordCommand }: Target, role: Role): Promise<Gateway> => {
    // With a `database` of its own, the role would read that in the place of both twins, and they would always agree.
    const policy = { ...served, roles: [{ ...role, database: undefined, schema: view.target.schema }] };
    const settings = { ...gateway.settings, maxRows: undefined, fingerprint: undefined, database, passwordCommand };
    const each = new Gateway({ policy, lastSound: policy, refresh: async () => {} }, settings);
    opened.push(each);
    await each.owner.views();
    return each;
  };
  const askerOf = async (address: string, { passwordCommand }: Twins): Promise<Ask> => {
    const twin = await open({ address, passwordCommand }, round.calling);
    return (operation) => twin.call({ ...caller, tool: "prove" }, operation);
  };
  try {
    const { owner } = await open(view.target, round.probed);
    const [{ disclosure }] = (await owner.views()) as [RoleView];
    const twins = await owner.buildTwins(caller, folder, onProgress, scratch);
    addTwins(evidence, twins);
    noteBlindSpots(disclosure, twins, evidence, trial.causes);
    const calls = round.summary
      ? summaryCalls(disclosure, view.dialect, trial)
      : callsFor(disclosure, twins, view.dialect, trial);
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
