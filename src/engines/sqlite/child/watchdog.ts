import { readFileSync, writeSync } from "node:fs";
import { workerData } from "node:worker_threads";
import { OUT_OF_MEMORY, OUT_OF_TEMPORARY_SPACE } from "../messages.ts";
import type { WatchdogData } from "./start-watchdog.ts";
import { temporaryMegabytes } from "./temporary-files.ts";

// A thread beside the one that SQLite blocks. It ends the process when the server is gone or a cap is passed.

const POLL_MS = 20;

const { capsMb, parentId } = workerData as WatchdogData;
const neverSignalled = new Int32Array(new SharedArrayBuffer(4));

/** Leaves out the mapped database file, which Linux counts as resident. Elsewhere the file is not mapped. */
function privateMegabytes(): number {
  if (process.platform !== "linux") return process.memoryUsage.rss() / 2 ** 20;
  return Number(/RssAnon:\s*(\d+)/.exec(readFileSync("/proc/self/status", "latin1"))?.[1]) / 1024;
}

function passedCap(): string | undefined {
  const [memoryMb, temporaryMb] = [Atomics.load(capsMb, 0), Atomics.load(capsMb, 1)];
  if (memoryMb === 0) return undefined;
  if (privateMegabytes() > memoryMb) return OUT_OF_MEMORY;
  return temporaryMegabytes() > temporaryMb ? OUT_OF_TEMPORARY_SPACE : undefined;
}

for (;;) {
  Atomics.wait(capsMb, 0, 0);
  Atomics.wait(neverSignalled, 0, 0, POLL_MS);
  if (process.ppid !== parentId) break;
  const reasonForEnding = passedCap();
  if (!reasonForEnding) continue;
  writeSync(1, reasonForEnding);
  break;
}
process.kill(process.pid, "SIGKILL");
