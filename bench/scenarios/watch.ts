import { execFileSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { spawnHttpServer } from "../../test/support/http-process.ts";
import { median, milliseconds } from "../measure.ts";
import { CLI, ENV, savePolicy } from "../servers.ts";
import { POLICY, shopDatabase } from "../shop.ts";
import { load, newClient } from "./http.ts";

const CLIENTS = 32;
/** Longer than a check's result is kept. */
const BETWEEN_CHECKS_MS = 1100;

/** What `/readyz` and `--metrics` cost, on SQLite. */
export default async function ({ folder, scale, report }) {
  const policy = savePolicy(folder, POLICY);
  const create = [CLI, "token", "create", "--policy", policy, "--subject", "client"];
  const token = execFileSync(process.execPath, create, { encoding: "utf8", stdio: "pipe" }).trim();
  const args = ["--policy", policy, "--db", shopDatabase(folder, 2_000_000 * scale)];
  for (const flags of [[], ["--metrics", "0"]]) {
    const server = await spawnHttpServer([...args, ...flags], { env: ENV });
    try {
      const clients = Array.from({ length: CLIENTS }, () => newClient(server.url, token, "2025"));
      await load(clients, 5);
      const { rate, detail } = await load(clients, 5);
      report(`point queries, ${flags.length > 0 ? "with" : "without"} --metrics`, rate, "a second", { detail });
      const [, metricsUrl] = /Metrics are at (\S+)/.exec(server.stderr()) ?? [];
      if (metricsUrl) report("a scrape, with its check", await timeChecks(metricsUrl), "ms");
      else report("/readyz, with its check", await timeChecks(new URL("/readyz", server.url)), "ms");
    } finally {
      await server.stop();
    }
  }
}

async function timeChecks(url) {
  const times = [];
  for (let turn = 0; turn < 7; turn++) {
    await setTimeout(BETWEEN_CHECKS_MS);
    times.push(await milliseconds(() => read(url)));
  }
  return median(times);
}

async function read(url) {
  const response = await fetch(url);
  const body = await response.text();
  if (!response.ok) throw new Error(body);
}
