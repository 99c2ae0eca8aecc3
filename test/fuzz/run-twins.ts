import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ConfigError } from "../../src/errors.ts";
import { Gateway } from "../../src/gateway/gateway.ts";
import { namedQuery } from "../../src/gateway/operations/named-query.ts";
import { query } from "../../src/gateway/operations/query.ts";
import { inspectSchema } from "../../src/gateway/operations/schema.ts";
import { statistics } from "../../src/gateway/operations/statistics.ts";
import { inAnyOrder, looseTwinDifference, oracleVerdict, outcomeOf, twinDifference } from "./compare-replies.ts";
import { Random } from "./random.ts";

const ROW_LIMIT = 400;
/** Twins that each give one of two replies by the toss of a coin then stay apart once in 30,000 times. */
const MOST_RUNS = 8;
const LIMITS = {
  max_rows: ROW_LIMIT,
  max_response_bytes: 20_000_000,
  max_cell_bytes: 1_000_000,
  timeout_ms: 60_000,
  max_lookups_per_hour: 1e9,
};
export const PSEUDONYM_KEY = "a key for the fuzzer, and for nothing else";
const ENV = { MCP_PSEUDONYM_KEY: PSEUDONYM_KEY };

/**
 * Sends the same random queries to random twin databases, and returns a tally with every difference.
 *
 * A flavour is what one engine brings. `flavour.twins` holds two database locations, and `await flavour.build(random)`
 * fills both anew and returns a world:
 * - `policy`, and the `role` and `variables` to ask with
 * - `tables`, the names that the role gets, and `unlisted`, one that it does not
 * - `traits`: words for what it holds, to count
 * - `nextQuery()`, giving `{ sql, parameters }` and optionally:
 *   - `dependsOnOrder`: another plan may rightly give other rows
 *   - `isOrdered`: its ORDER BY leaves no ties, so the oracle's order counts too
 *   - `cannotFail`: no disclosed value makes it fail, whatever the plan
 *   - `traits`: words for what it holds, to show with a difference
 * - `description`, to show with a difference.
 *
 * A world may also have:
 * - `oracle(sql, parameters, query)`: runs the query on the plain engine, over only the disclosed rows and masked values, and
 *   gives `{ columns, rows }` or `{ failed: "compile" | "run" }`
 * - `storedOracle(sql, parameters)`: a slower oracle, which has the last word where only the first one answers
 * - `mayRefuse(query, error)`: true for a documented refusal of a query that the oracle answers
 * - `mayFail(query, error)`: the same, for a query that fails while it runs
 * - `mayAnswer(query)`: true for a documented answer to a query that the oracle cannot compile
 * - `lookups`: calls of a named query, as `addLookup` gives them
 * - `beforeQueries(askers)`: is given a function for each twin that sends it SQL
 * - `referencePolicy`, under whose top level the first twin must give the same rows, in any order
 * - `plansMayDiffer`: the twins' rows are compared in any order
 * - `twinDifference(left, right, query)`, to compare them in its own way
 * - `mayRace(query)`: true if one database may give it several replies. Twins then differ only if they share none
 * - `hasExactText`: texts that differ are never equal, so the oracle's must be the same to the letter
 * - `twins`: locations of its own, in place of the flavour's
 * - `toTwin(sql, slot)` and `fromTwin(reply, slot)`, to put in and take out a name that the twins do not share
 * - `measured`: the tables to ask statistics of, if not all
 * - `inFlight`: how many queries to ask at once.
 */
export async function fuzzTwins(flavour, { folder, seed, worlds, queriesPerWorld, onWorld, signal }) {
  const tally = {
    worlds: 0,
    /** `{ seed, message }` for each world whose policy was refused at start-up. It is asked nothing. */
    refusedWorlds: [],
    /** For each trait, how many of the other worlds have it. */
    worldsWith: {},
    /** The sum of the next four. */
    queries: 0,
    answered: 0,
    failedRunning: 0,
    failedCompiling: 0,
    refused: 0,
    withRows: 0,
    comparedWithOracle: 0,
    /** A documented refusal, or a failure on one side that the order of evaluation may explain. */
    inconclusiveWithOracle: 0,
    comparedWithReference: 0,
    /** The twins differed at first, and shared a reply when asked again. */
    raced: 0,
    /** Not among `queries`. */
    lookups: 0,
    lookupsWithRows: 0,
    differences: [],
  };
  const gateways = [];
  /** Returns why the policy is refused, if it is. */
  const serve = async (slot, db, policy) => {
    const file = join(folder, `policy-${slot}.json`);
    writeFileSync(file, JSON.stringify({ ...policy, limits: LIMITS }));
    try {
      if (gateways[slot]) await gateways[slot].owner.views();
      else gateways[slot] = await Gateway.open({ db, policy: file, audit: "off", env: ENV });
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      return error.message;
    }
  };
  try {
    for (let number = seed; number < seed + worlds && !signal?.aborted; number++) {
      const world = await flavour.build(new Random(number));
      const differ = (kind, asked, ...replies) =>
        tally.differences.push({
          kind,
          seed: number,
          afterQueries: tally.queries,
          asked,
          replies,
          world: world.description,
        });
      if (world.twins) await Promise.all(gateways.splice(0).map((gateway) => gateway?.close()));
      const twins = world.twins ?? flavour.twins;
      const refusals = await Promise.all([
        ...twins.map((db, slot) => serve(slot, db, world.policy)),
        world.referencePolicy && serve(2, twins[0], world.referencePolicy),
      ]);
      const message = refusals.find(Boolean);
      tally.worlds++;
      for (const trait of new Set(message ? [] : world.traits))
        tally.worldsWith[trait] = (tally.worldsWith[trait] ?? 0) + 1;
      if (message) tally.refusedWorlds.push({ seed: number, message });
      else await probe(gateways, world, queriesPerWorld, tally, differ);
      onWorld?.(tally);
    }
  } finally {
    await Promise.all(gateways.map((gateway) => gateway?.close()));
  }
  return tally;
}

async function probe([first, second, reference], world, count, tally, differ) {
  const ask = (gateway, operation) =>
    gateway.call(
      { tool: "fuzz", role: gateway === reference ? undefined : world.role, variables: world.variables },
      operation,
    );
  const differenceOf = world.twinDifference ?? (world.plansMayDiffer ? looseTwinDifference : twinDifference);
  /** `operation` may be a function of the twin's slot. */
  const askBoth = (operation) =>
    Promise.all(
      [first, second].map(async (gateway, slot) => {
        const reply = await ask(gateway, typeof operation === "function" ? operation(slot) : operation);
        return world.fromTwin?.(reply, slot) ?? reply;
      }),
    );
  const shareReply = async (pair, operation, areSame) => {
    const pairs = [pair];
    while (pairs.length < MOST_RUNS) {
      pairs.push(await askBoth(operation));
      if (pairs.some(([left]) => pairs.some(([, right]) => areSame(left, right)))) return true;
    }
    return false;
  };
  const compare = async (asked, operation, judge = twinDifference) => {
    const [left, right] = await askBoth(operation);
    const kind = judge(left, right, asked);
    const areSame = (one, other) => !judge(one, other, asked);
    const fault = [left, right].find(({ error }) => /INTERNAL|MISMATCH|UNAVAILABLE/.test(error?.code));
    if (kind && !fault && world.mayRace?.(asked) && (await shareReply([left, right], operation, areSame)))
      tally.raced++;
    else if (kind) differ(kind, asked, left, right);
    else if (fault) differ("server fault", asked, fault);
    return left;
  };
  await compare("the schema", inspectSchema({}));
  for (const table of world.measured ?? world.tables) await compare(`statistics of ${table}`, statistics(table));
  // A wrong row or mask would otherwise show only if a query happened to meet it.
  for (const table of world.oracle ? [...world.tables, world.unlisted] : []) {
    const asked = { sql: `SELECT * FROM ${table}`, cannotFail: true, traits: ["whole table"] };
    const [reply, expected] = await Promise.all([
      compare(asked, query({ query: asked.sql, row_limit: ROW_LIMIT }), differenceOf),
      world.oracle(asked.sql, []),
    ]);
    const verdict = !expected || reply.data?.truncated ? "same" : oracleVerdict(reply, expected, asked, world);
    if (verdict !== "same") differ(verdict, asked, reply, expected);
  }
  for (const { name, values, sql } of world.lookups ?? []) {
    const asked = { sql, values, cannotFail: true, traits: ["look-up"] };
    const [reply, expected] = await Promise.all([
      compare(asked, namedQuery(name, values), differenceOf),
      world.oracle(sql, []),
    ]);
    const verdict = !expected || reply.data?.truncated ? "same" : oracleVerdict(reply, expected, asked, world);
    if (verdict !== "same") differ(verdict, asked, reply, expected);
    tally.lookups++;
    if (reply.data?.row_count) tally.lookupsWithRows++;
  }
  await world.beforeQueries?.([first, second].map((gateway) => (sql) => ask(gateway, query({ query: sql }))));

  const check = async (asked) => {
    const { sql, parameters, dependsOnOrder } = asked;
    const operation = (slot) => query({ query: world.toTwin?.(sql, slot) ?? sql, parameters, row_limit: ROW_LIMIT });
    const [reply, expected] = await Promise.all([
      compare(asked, operation, differenceOf),
      !dependsOnOrder && world.oracle?.(sql, parameters, asked),
    ]);
    tally.queries++;
    tally[outcomeOf(reply)]++;
    if (reply.data?.row_count) tally.withRows++;
    if (dependsOnOrder || reply.data?.truncated) return;

    if (expected) {
      let verdict = oracleVerdict(reply, expected, asked, world);
      if (world.storedOracle && verdict.endsWith("but the oracle answers"))
        verdict = oracleVerdict(reply, await world.storedOracle(sql, parameters), asked, world);
      tally[verdict === "inconclusive" ? "inconclusiveWithOracle" : "comparedWithOracle"]++;
      if (verdict !== "inconclusive" && verdict !== "same") differ(verdict, asked, reply, expected);
    }
    if (world.referencePolicy) {
      const referred = await ask(reference, operation(0));
      const [ours, theirs] = [reply, referred].map(({ data, error }) =>
        error ? JSON.stringify(error) : inAnyOrder(data.rows),
      );
      tally.comparedWithReference++;
      if (ours !== theirs) differ("reference differs", asked, reply, referred);
    }
  };
  let begun = 0;
  const work = async () => {
    while (begun++ < count) await check(world.nextQuery());
  };
  await Promise.all(Array.from({ length: world.inFlight ?? 1 }, work));
}
