import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ConfigError, messageOf } from "../../../errors.ts";
import type { Workspace } from "../../../owner/prove/prove.ts";
import { type ScratchDatabase, ScratchDatabases } from "../../../owner/prove/scratch-databases.ts";
import { onStopSignals } from "../../../owner/signals.ts";
import { EXIT, Progress, tell } from "../../terminal.ts";

const FOLDER_VARIABLE = "PRIVATE_DB_MCP_FOLDER";

/**
 * Runs `work` with places for copies of the data, which are emptied however the command ends. One statement on a
 * large copy blocks a process for minutes, signals included. So the command runs again in a second process, which
 * does the work, and this one only waits to clean up. If this one is killed, the other cleans up.
 */
export async function inWorkspace(work: (workspace: Workspace) => Promise<void>): Promise<void> {
  const folder = process.env[FOLDER_VARIABLE];
  if (folder === undefined || !process.send) return supervise();
  const workspace = { folder, databases: new ScratchDatabases([], tellSupervisor) };
  let leaving: Promise<never> | undefined;
  const onOrphaned = (): void => {
    leaving ??= cleanUp(workspace).then(() => process.exit(EXIT.failed));
  };
  if (!process.connected) onOrphaned();
  process.on("disconnect", onOrphaned).channel?.unref();
  // The work fails once its copies are gone, and that must not end the process before the rest is.
  return (leaving ?? work(workspace)).finally(() => leaving);
}

/** Fails once the supervisor is gone, so that no database is made while this process cleans up. */
function tellSupervisor(standing: readonly ScratchDatabase[]): Promise<void> {
  return new Promise((resolve, reject) => {
    process.send?.(standing, (error: Error | null) =>
      error ? reject(new ConfigError("The command was killed.")) : resolve(),
    );
  });
}

async function supervise(): Promise<void> {
  let stoppedWith: number | undefined;
  let worker: ChildProcess | undefined;
  let standing: readonly ScratchDatabase[] = [];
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
    worker.on("message", (databases: ScratchDatabase[]) => {
      standing = databases;
    });
    // Unlike "exit", this comes after the last message.
    const [status, signal] = await once(worker, "close");
    if (signal) new Progress().end();
    if (signal && stoppedWith === undefined) tell(`The command was ended by ${signal} before it had a result.`);
    process.exitCode = stoppedWith ?? status ?? EXIT.failed;
  } finally {
    // A connection to a stalled server would keep the process alive.
    if (!(await cleanUp({ folder, databases: new ScratchDatabases(standing) })))
      process.exit(process.exitCode || EXIT.usage);
  }
}

function makeFolder(): string {
  try {
    return mkdtempSync(join(tmpdir(), "private-db-mcp-prove-"));
  } catch (error) {
    throw new ConfigError(`Cannot make a temporary folder: ${messageOf(error)}. Choose another place with TMPDIR.`);
  }
}

/** False if a database is left. */
async function cleanUp({ folder, databases }: Workspace): Promise<boolean> {
  // On Windows, a query process may hold a file for a moment longer.
  rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  const failures = await databases.dropAll();
  for (const failure of failures) tell(failure);
  return failures.length === 0;
}
