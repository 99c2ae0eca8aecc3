import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";

export interface WatchdogData {
  /** The running job's caps in MB, on memory and on temporary files. The first is 0 between jobs. */
  readonly capsMb: Int32Array;
  readonly parentId: number;
}

type Watch = <Result>(caps: { memoryMb: number; temporaryMb: number }, work: () => Promise<Result>) => Promise<Result>;

const LARGEST_CAP = 2 ** 31 - 1;

/** Starts the thread that can end this process during a statement. Returns a function that runs work under caps. */
export function startWatchdog(): Watch {
  const capsMb = new Int32Array(new SharedArrayBuffer(8));
  const workerData: WatchdogData = { capsMb, parentId: process.ppid };
  new Worker(createRequire(import.meta.url).resolve("#sqlite-watchdog"), { workerData }).unref();
  return async ({ memoryMb, temporaryMb }, work) => {
    Atomics.store(capsMb, 1, Math.min(temporaryMb, LARGEST_CAP));
    Atomics.store(capsMb, 0, Math.min(memoryMb, LARGEST_CAP));
    Atomics.notify(capsMb, 0);
    try {
      return await work();
    } finally {
      Atomics.store(capsMb, 0, 0);
    }
  };
}
