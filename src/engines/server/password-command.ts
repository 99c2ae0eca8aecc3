import { type ChildProcess, spawn, spawnSync } from "node:child_process";

// No error quotes the command or anything that it prints, on either stream: each may hold the password.

/** The most that PostgreSQL takes. */
const LONGEST_PASSWORD_BYTES = 65_535;

/**
 * Runs the command, which is `$0`, beside a watcher that waits on a pipe from this process. If this process dies, the
 * pipe closes, and the watcher ends all that the command has started.
 */
const WATCHED = `{ read -r _ <&3; kill -KILL 0; } >/dev/null &
/bin/sh -c "$0" 3<&-; status=$?; kill $!; wait; exit $status`;

export interface CommandBounds {
  readonly limitMs: number;
  readonly signal?: AbortSignal;
}

/** What the command prints, less the final line end. */
export function passwordFromCommand(command: string, { limitMs, signal }: CommandBounds): Promise<string> {
  signal?.throwIfAborted();
  const child = start(command);
  const output: Buffer[] = [];
  let bytes = 0;
  let timer: NodeJS.Timeout | undefined;
  let onAbort = (): void => {};
  let hasEnded = false;
  const end = (): void => {
    if (!hasEnded) endProcesses(child);
    hasEnded = true;
  };

  return new Promise<string>((resolve, reject) => {
    const fail = (cause: string): void => reject(new Error(`--password-command ${cause}. Try it in a terminal.`));
    timer = setTimeout(() => fail(`did not finish in ${limitMs} ms`), limitMs);
    onAbort = () => fail("was stopped");
    signal?.addEventListener("abort", onAbort);
    child.on("error", ({ code }: NodeJS.ErrnoException) => fail(`could not be started (${code})`));
    child.stdout?.on("data", (chunk: Buffer) => {
      output.push(chunk);
      bytes += chunk.length;
      if (bytes > LONGEST_PASSWORD_BYTES) fail(`printed more than ${LONGEST_PASSWORD_BYTES} bytes`);
    });
    // What it left in the background would hold its output open.
    child.on("exit", end);
    child.on("close", (status, killedBy) => {
      const password = String(Buffer.concat(output)).replace(/\r?\n$/, "");
      if (status !== 0) fail(killedBy ? `was ended by ${killedBy}` : `ended with status ${status}`);
      else if (password === "") fail("printed nothing");
      else if (password.includes("\0")) fail("printed a zero byte, which no password holds");
      else resolve(password);
    });
  }).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
    end();
    for (const pipe of child.stdio) pipe?.destroy();
  });
}

/** It gets none of our streams, since they carry the protocol and the log. */
function start(command: string): ChildProcess {
  return process.platform === "win32"
    ? spawn(command, { shell: true, windowsHide: true, stdio: ["ignore", "pipe", "ignore"] })
    : spawn("/bin/sh", ["-c", WATCHED, command], { detached: true, stdio: ["ignore", "pipe", "ignore", "pipe"] });
}

function endProcesses({ pid, exitCode }: ChildProcess): void {
  if (pid === undefined) return;
  if (process.platform === "win32") {
    if (exitCode === null)
      spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore", windowsHide: true });
    return;
  }
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // Nothing of its process group is left.
  }
}
