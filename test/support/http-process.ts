import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

// Free of vitest, since the conformance script and the benchmark use it too.

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** The built command, serving HTTP on a free loopback port. */
export async function spawnHttpServer(args, { env, address = "0", launcher = [] } = {}) {
  const [command, ...rest] = [...launcher, process.execPath, CLI, "serve", "--http", address, ...args];
  const child = spawn(command, rest, {
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "close").then(([status]) => status);
  let stderr = "";
  const url = await new Promise((resolve, reject) => {
    child.stderr.on("data", (chunk) => {
      stderr += chunk;
      const [, listening] = /Listening on (\S+)\n/.exec(stderr) ?? [];
      if (listening) resolve(listening);
    });
    exited.then(() => reject(new Error(stderr)));
  });
  const stop = () => {
    child.kill();
    return exited;
  };
  return { url, child, exited, stop, stderr: () => stderr };
}
