import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ConfigError, messageOf } from "../../../errors.ts";
import { onStopSignals } from "../../../owner/signals.ts";
import { EXIT, Progress, tell } from "../../terminal.ts";

const FOLDER_VARIABLE = "PRIVATE_DB_MCP_FOLDER";

/**
 * Runs `work` with a folder for copies of the data, which is removed however the command ends. One statement on a
 * large copy blocks a process for minutes, signals included. So the command runs again in a second process, which
 * does the work, and this one only waits to clean up.
 */
export async function inPrivateFolder(work: (folder: string) => Promise<void>): Promise<void> {
  const folder = process.env[FOLDER_VARIABLE];
  if (folder === undefined || !process.send) return supervise();
  const onOrphaned = (): void => {
    remove(folder);
    process.exit(EXIT.failed);
  };
  if (!process.connected) onOrphaned();
  process.on("disconnect", onOrphaned).channel?.unref();
  return work(folder);
}

async function supervise(): Promise<void> {
  let stoppedWith: number | undefined;
  let worker: ChildProcess | undefined;
  onStopSignals((status) => {
    stoppedWith ??= status;
    worker?.kill("SIGKILL");
  });
  const folder = makeFolder();
  try {
    worker = fork(process.argv[1] as string, process.argv.slice(2), {
      env: { ...process.env, [FOLDER_VARIABLE]: folder },
      // Out of reach of the terminal's signals: SIGQUIT would leave a core dump, with data in it.
      detached: process.platform !== "win32",
    });
    const [status, signal] = await once(worker, "exit");
    if (signal) new Progress().end();
    if (signal && stoppedWith === undefined) tell(`The command was ended by ${signal} before it had a result.`);
    process.exitCode = stoppedWith ?? status ?? EXIT.failed;
  } finally {
    remove(folder);
  }
}

function makeFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), "private-db-mcp-prove-"));
  } catch (error) {
    throw new ConfigError(`Cannot make a temporary folder: ${messageOf(error)}. Choose another place with TMPDIR.`);
  }
}

/** On Windows, a query process may hold a file for a moment longer. */
function remove(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
}
