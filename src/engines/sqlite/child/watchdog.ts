import { readFileSync, writeSync } from "node:fs";
import { workerData } from "node:worker_threads";
import { OUT_OF_MEMORY } from "../messages.ts";
import type { WatchdogData } from "./start-watchdog.ts";

// A thread beside the one that SQLite blocks. It ends the process when the server is gone or memory passes the cap.

const POLL_MS = 20;

const { capMb, parentId } = workerData as WatchdogData;
const neverSignalled = new Int32Array(new SharedArrayBuffer(4));

/** Leaves out the mapped database file, which Linux counts as resident. Elsewhere the file is not mapped. */
function privateMegabytes(): number {
  if (process.platform !== "linux") return process.memoryUsage.rss() / 2 ** 20;
  return Number(/RssAnon:\s*(\d+)/.exec(readFileSync("/proc/self/status", "latin1"))?.[1]) / 1024;
}

for (;;) {
  Atomics.wait(capMb, 0, 0);
  Atomics.wait(neverSignalled, 0, 0, POLL_MS);
  const cap = Atomics.load(capMb, 0);
  const isOrphan = process.ppid !== parentId;
  if (isOrphan || (cap > 0 && privateMegabytes() > cap)) {
    if (!isOrphan) writeSync(1, OUT_OF_MEMORY);
    process.kill(process.pid, "SIGKILL");
  }
}
