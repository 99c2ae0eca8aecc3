import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";

export interface WatchdogData {
  /** One number: the running job's memory cap in MB, or 0 between jobs. */
  readonly capMb: Int32Array;
  readonly parentId: number;
}

/** Starts the thread that can end this process in the middle of a statement. Returns the setter of its memory cap. */
export function startWatchdog(): (megabytes: number) => void {
  const workerData: WatchdogData = { capMb: new Int32Array(new SharedArrayBuffer(4)), parentId: process.ppid };
  new Worker(createRequire(import.meta.url).resolve("#sqlite-watchdog"), { workerData }).unref();
  return (megabytes) => {
    Atomics.store(workerData.capMb, 0, Math.min(megabytes, 2 ** 31 - 1));
    if (megabytes > 0) Atomics.notify(workerData.capMb, 0);
  };
}
