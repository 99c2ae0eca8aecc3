import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { spawnHttpServer } from "../../test/support/http-process.ts";
import { childrenOf, inMs, median, milliseconds, privateMegabytes } from "../measure.ts";
import { CLI, ENV, savePolicy } from "../servers.ts";
import { POLICY, shopDatabase } from "../shop.ts";

const CLIENTS = 32;
const TARGET = { atLeast: 500 };
/** A little above the target, and fixed, so that a faster machine does not run into the rate limit. */
const STEADY_PER_SECOND = 520;
const TOOL = "execute_safe_query";

const ERAS = {
  2025: { headers: { "mcp-protocol-version": "2025-11-25" } },
  "2026-07-28": {
    headers: { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": TOOL },
    _meta: {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": {},
    },
  },
};

/** Default limits, with the audit log on. */
export default async function ({ folder, scale, full, report }) {
  const policy = savePolicy(folder, POLICY);
  const tokens = Array.from({ length: CLIENTS }, (_, at) => {
    const args = [CLI, "token", "create", "--policy", policy, "--subject", `client-${at}`];
    return execFileSync(process.execPath, args, { encoding: "utf8", stdio: "pipe" }).trim();
  });
  const db = shopDatabase(folder, 2_000_000 * scale);
  const server = await spawnHttpServer(["--policy", policy, "--db", db], { env: ENV });
  const eras = Object.keys(ERAS);
  const team = tokens.map((token, at) => newClient(server.url, token, eras[at % 2]));
  try {
    await load(team, 10);
    for (const era of eras) {
      const { rate, detail } = await load(
        tokens.map(() => newClient(server.url, tokens[0], era)),
        full ? 10 : 5,
      );
      report(`point queries, ${CLIENTS} clients with one token, ${era}`, rate, "a second", { ...TARGET, detail });
    }
    const { rate, detail } = await load(team, full ? 10 : 5);
    report(`point queries, ${CLIENTS} clients with a token each`, rate, "a second", { ...TARGET, detail });
    await soak(server.child.pid, team, full ? 300 : 15, report);
  } finally {
    await server.stop();
  }
}

async function soak(pid, clients, seconds, report) {
  const samples = { server: [], "query processes": [] };
  const sampling = setInterval(() => {
    const children = childrenOf(pid).reduce((sum, child) => sum + privateMegabytes(child), 0);
    samples.server.push(privateMegabytes(pid) - children);
    samples["query processes"].push(children);
  }, 250);
  const { rate, detail } = await load(clients, seconds, STEADY_PER_SECOND).finally(() => clearInterval(sampling));
  report(`held for ${seconds} s, at ${STEADY_PER_SECOND} offered`, rate, "a second", { ...TARGET, detail });
  for (const [part, megabytes] of Object.entries(samples)) {
    const fifth = Math.floor(megabytes.length / 5);
    const [first, last] = [median(megabytes.slice(0, fifth)), median(megabytes.slice(-fifth))];
    report(`growth in private memory, first fifth to last: ${part}`, last - first, "MB", {
      atMost: 20,
      detail: `${first.toFixed(0)} MB, then ${last.toFixed(0)} MB`,
    });
  }
}

/** Each client has one call in flight at a time. Without `perSecond` it sends the next at once. */
export async function load(clients, seconds, perSecond = Number.POSITIVE_INFINITY) {
  const times = [];
  const startedAt = performance.now();
  const elapsed = () => performance.now() - startedAt;
  await Promise.all(
    clients.map(async (query, at) => {
      for (let turn = at; elapsed() < seconds * 1000; turn += clients.length) {
        const early = (turn * 1000) / perSecond - elapsed();
        if (early > 0) await setTimeout(early);
        times.push(await milliseconds(() => query(1 + ((turn * 7919) % 50_000))));
      }
    }),
  );
  const rate = (times.length * 1000) / elapsed();
  const slow = times.toSorted((left, right) => left - right)[Math.floor(times.length * 0.99)];
  return { rate, detail: `median ${inMs(median(times))}, 99th percentile ${inMs(slow)}` };
}

/** Plain HTTP on a connection of its own: the SDK's client would take much of the machine. Throws on a wrong answer. */
export function newClient(url, token, era) {
  const agent = new Agent({ keepAlive: true });
  const headers = {
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    ...ERAS[era].headers,
  };
  return async (id) => {
    const query = `SELECT * FROM customers WHERE id = ${id}`;
    const params = { name: TOOL, arguments: { query }, _meta: ERAS[era]._meta };
    const message = JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params });
    const [response] = await once(request(url, { method: "POST", agent, headers }).end(message), "response");
    const reply = await text(response);
    if (!reply.includes(`"rows":[[${id},`)) throw new Error(reply);
  };
}
