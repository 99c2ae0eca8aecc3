import { spawn } from "node:child_process";
import { once } from "node:events";
import { milliseconds, privateMegabytes } from "./measure.ts";
import { CLI } from "./servers.ts";

/** Runs the built command, and gives its time and its peak private memory. */
export async function measureCommand(args, onOutput) {
  const child = spawn(process.execPath, [CLI, ...args], { stdio: ["ignore", "pipe", "ignore"] });
  let megabytes = 0;
  child.stdout.on("data", onOutput);
  const timer = setInterval(() => {
    try {
      megabytes = Math.max(megabytes, privateMegabytes(child.pid));
    } catch {
      // It, or its query process, ended just now.
    }
  }, 50);
  const time = await milliseconds(() => once(child, "close"));
  clearInterval(timer);
  return { time, megabytes };
}
