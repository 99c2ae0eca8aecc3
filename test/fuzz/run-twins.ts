import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Gateway } from "../../src/gateway/gateway.ts";
import { query } from "../../src/gateway/operations/query.ts";
import { inspectSchema } from "../../src/gateway/operations/schema.ts";
import { statistics } from "../../src/gateway/operations/statistics.ts";
import { Random } from "./random.ts";

const ROW_LIMIT = 400;
const LIMITS = { max_rows: ROW_LIMIT, max_response_bytes: 1_000_000, timeout_ms: 60_000 };
const ENV = { MCP_PSEUDONYM_KEY: "a key for the fuzzer, and for nothing else" };

/**
 * Sends the same random queries to random twin databases, and returns every difference.
 *
 * A flavour is what one engine brings. `flavour.twins` holds two database locations, and `await flavour.build(random)`
 * fills both anew and returns a world:
 * - `policy` and `variables`
 * - `nextQuery()`, giving `{ sql, parameters, dependsOnOrder }`
 * - optionally `referencePolicy`, under which the first twin must give the same rows, in any order
 * - `description`, to show with a difference.
 */
export async function fuzzTwins(flavour, { folder, seed, worlds, queriesPerWorld, onWorld }) {
  const tally = { queries: 0, answered: 0, withRows: 0, comparedWithReference: 0, differences: [] };
  const gateways = [];
  const serve = async (slot, db, policy) => {
    const file = join(folder, `policy-${slot}.json`);
    writeFileSync(file, JSON.stringify({ ...policy, limits: LIMITS }));
    gateways[slot] ??= await Gateway.open({ db, policy: file, audit: "off", env: ENV });
  };
  try {
    for (let number = seed; number < seed + worlds; number++) {
      const world = await flavour.build(new Random(number));
      await serve(0, flavour.twins[0], world.policy);
      await serve(1, flavour.twins[1], world.policy);
      if (world.referencePolicy) await serve(2, flavour.twins[0], world.referencePolicy);
      const differ = (kind, asked, ...replies) =>
        tally.differences.push({ kind, seed: number, asked, replies, world: world.description });
      await probe(gateways, world, queriesPerWorld, tally, differ);
      onWorld?.(tally);
    }
  } finally {
    await Promise.all(gateways.map((gateway) => gateway.close()));
  }
  return tally;
}

async function probe([first, second, reference], world, count, tally, differ) {
  const ask = (gateway, operation) => gateway.call({ tool: "fuzz", variables: world.variables }, operation);
  const compare = async (asked, operation) => {
    const [left, right] = await Promise.all([ask(first, operation), ask(second, operation)]);
    if (JSON.stringify(left) !== JSON.stringify(right)) differ("twins differ", asked, left, right);
    else if (/INTERNAL|MISMATCH|UNAVAILABLE/.test(left.error?.code)) differ("server fault", asked, left);
    return left;
  };
  await compare("the schema", inspectSchema({}));
  for (const table of Object.keys(world.policy.tables)) await compare(`statistics of ${table}`, statistics(table));

  for (let asked = 0; asked < count; asked++) {
    const { sql, parameters, dependsOnOrder } = world.nextQuery();
    const operation = query({ query: sql, parameters, row_limit: ROW_LIMIT });
    const reply = await compare({ sql, parameters }, operation);
    tally.queries++;
    if (reply.ok) tally.answered++;
    if (reply.data?.row_count) tally.withRows++;
    if (!world.referencePolicy || dependsOnOrder || reply.data?.truncated) continue;
    const expected = await ask(reference, operation);
    tally.comparedWithReference++;
    if (inAnyOrder(reply) !== inAnyOrder(expected)) differ("reference differs", { sql, parameters }, reply, expected);
  }
}

/** Which of 'a' and 'A ' stands for a group depends on row order, so they count as one. */
function inAnyOrder({ data, error }) {
  const plain = (cell) => (typeof cell === "string" ? cell.toLowerCase().trimEnd() : cell);
  return JSON.stringify(error ?? data.rows.map((row) => JSON.stringify(row.map(plain))).sort());
}
