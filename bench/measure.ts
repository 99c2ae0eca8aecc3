import { readdirSync, readFileSync } from "node:fs";

export function median(numbers) {
  return numbers.toSorted((left, right) => left - right)[Math.floor(numbers.length / 2)];
}

export async function milliseconds(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/**
 * The median time of each named work. They take turns, so that a noisy moment hits them all. Each gets the round.
 * `before` runs before each, and is not timed.
 */
export async function interleave(works, { rounds, warmUps = 1, before }) {
  const times = Object.fromEntries(Object.keys(works).map((name) => [name, []]));
  for (let round = 0; round < warmUps + rounds; round++) {
    const turns = round % 2 ? Object.entries(works).reverse() : Object.entries(works);
    for (const [name, work] of turns) {
      before?.();
      const time = await milliseconds(() => work(round));
      if (round >= warmUps) times[name].push(time);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, each]) => [name, median(each)]));
}

export const inMs = (time) => `${Number(time.toPrecision(3))} ms`;

/** Of a process and all below it, without mapped files. Linux only: NaN elsewhere. */
export function privateMegabytes(pid) {
  if (process.platform !== "linux") return Number.NaN;
  const own = Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
  return childrenOf(pid).reduce((sum, child) => sum + privateMegabytes(child), own);
}

/** Linux only: none elsewhere. */
export function childrenOf(pid) {
  if (process.platform !== "linux") return [];
  return readdirSync(`/proc/${pid}/task`)
    .flatMap((task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" "))
    .filter(Boolean);
}

/** The most private memory seen while `work` runs. */
export async function peakMegabytes(pid, work) {
  let peak = privateMegabytes(pid);
  const timer = setInterval(() => {
    peak = Math.max(peak, privateMegabytes(pid));
  }, 50);
  await work().finally(() => clearInterval(timer));
  return Math.max(peak, privateMegabytes(pid));
}
