import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { vi } from "vitest";
import { CLEAN_ENV, CLI } from "./command.ts";
import { atEnd } from "./files.ts";

export const onLinux = process.platform === "linux";

/** Linux only. */
export function childrenOf(pid) {
  return readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean).map(Number);
}

/** Linux only. R while it computes, Z once it has ended, and undefined when it is gone. */
export function stateOf(pid) {
  try {
    return /\) (\w)/.exec(readFileSync(`/proc/${pid}/stat`, "utf8"))[1];
  } catch {
    return undefined;
  }
}

export const hasEnded = (pid) => [undefined, "Z"].includes(stateOf(pid));

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

/** The server on bare pipes, for what the SDK's client would never send. It has been through the handshake. */
export async function rawServer(args, options = {}, launcher = []) {
  const [command, ...rest] = [...launcher, process.execPath, CLI, ...args];
  const child = spawn(command, rest, { env: CLEAN_ENV, ...options });
  atEnd(() => child.kill("SIGKILL"));
  const exited = once(child, "close").then(([status]) => status);
  const lines = [];
  const output = createInterface({ input: child.stdout }).on("line", (line) => lines.push(line));
  child.stderr.resume();
  child.stdin.on("error", () => {});
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const replyTo = (id) =>
    eventually(
      () =>
        lines.map((line) => JSON.parse(line)).find((reply) => reply.id === id) ?? Promise.reject(new Error("no reply")),
    );
  const clientInfo = { name: "raw", version: "1" };
  send({ id: 0, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
  await replyTo(0);
  send({ method: "notifications/initialized" });
  const query = (id, sql) =>
    send({ id, method: "tools/call", params: { name: "execute_safe_query", arguments: { query: sql } } });
  return { child, exited, lines, output, send, replyTo, query };
}
