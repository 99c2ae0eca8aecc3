import { type ChildProcess, fork } from "node:child_process";
import { mkdtempSync, rm } from "node:fs";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Refusal, type RefusalDetails } from "../../errors.ts";
import type { Deadline } from "../../guard/deadline.ts";
import { Locked, type QueryRequest, SchemaChanged } from "../../guard/query.ts";
import { unavailable } from "../../guard/refusals.ts";
import type { Limits } from "../../policy/limits.ts";
import {
  DROP_COPIES,
  type Job,
  NotCompiled,
  OUT_OF_MEMORY,
  OUT_OF_TEMPORARY_SPACE,
  type OutcomeOf,
  type Reply,
  ROWS_TAKEN,
} from "./messages.ts";
import type { PackedRows } from "./packed-rows.ts";

const LAUNCH_ALLOWANCE_MS = 10_000;

/** For what a process says before its job is done. */
export interface Listeners extends Pick<QueryRequest, "onRead"> {
  readonly onRows?: (rows: PackedRows) => void;
}

interface Pending {
  onReply(reply: Reply): void;
  onEnd(cause: Refusal | string): void;
}

/**
 * One child process, running one job at a time. The driver cannot interrupt a statement, so the deadline,
 * cancellation and the caps all end in killing the process.
 */
export class QueryProcess {
  readonly #child: ChildProcess;
  readonly #closed: Promise<void>;
  readonly #databaseFile: string;
  #pending: Pending | undefined;
  #isAlive = true;
  #hasRun = false;

  constructor(databaseFile: string) {
    // It needs no certificates, and Node would spend a third of its launch on reading them.
    const { MCP_PSEUDONYM_KEY: _key, NODE_EXTRA_CA_CERTS: _certificates, ...env } = process.env;
    this.#databaseFile = databaseFile;
    // On Windows, a process can measure its temporary files only if they have a folder of their own.
    const folder = process.platform === "win32" ? mkdtempSync(join(tmpdir(), "private-db-mcp-")) : undefined;
    if (folder) Object.assign(env, { TMP: folder, TEMP: folder });
    const entry = createRequire(import.meta.url).resolve("#sqlite-child");
    this.#child = fork(entry, [databaseFile], { env, execArgv: [], stdio: ["ignore", "pipe", "inherit", "ipc"] });
    let reasonForEnding = "";
    this.#child.stdout?.on("data", (chunk) => {
      reasonForEnding += chunk;
    });
    this.#child.on("message", (reply) => this.#pending?.onReply(reply as Reply));
    this.#child.on("error", (error) => this.#end(error.message));
    this.#closed = new Promise((resolve) => {
      this.#child.on("close", (code, signal) => {
        this.#end(reasonForEnding || `it ended with ${signal ?? `status ${code}`}`);
        if (folder) rm(folder, { recursive: true, force: true }, () => resolve());
        else resolve();
      });
    });
    // A job's timer keeps the server alive; an idle process must not.
    this.#child.unref();
    this.#child.channel?.unref();
    (this.#child.stdout as Socket | null)?.unref();
  }

  get isAlive(): boolean {
    return this.#isAlive;
  }

  get isBusy(): boolean {
    return this.#pending !== undefined;
  }

  /** Launching and sealing have time limits of their own, and the deadline is paused during both. */
  run<Sent extends Job>(
    job: Sent,
    limits: Limits,
    deadline: Deadline,
    { onRead, onRows }: Listeners = {},
  ): Promise<OutcomeOf<Sent>> {
    const { signal } = deadline;
    let sealingEndsAt: number | undefined;
    let endPhase: (() => void) | undefined;
    const onAbort = (): void => this.#end(signal.reason);
    const limitPhase = (milliseconds: number, refusal: Refusal): void => {
      const resumeDeadline = deadline.pause();
      const timer = setTimeout(() => this.#end(refusal), milliseconds);
      endPhase = () => {
        endPhase = undefined;
        clearTimeout(timer);
        resumeDeadline();
      };
    };
    return new Promise<OutcomeOf<Sent>>((resolve, reject) => {
      const onReply = (reply: Reply): void => {
        endPhase?.();
        if (reply.kind === "sealing") {
          sealingEndsAt ??= performance.now() + limits.seal_timeout_ms;
          limitPhase(Math.max(1, sealingEndsAt - performance.now()), sealingTimedOut(limits));
        } else if (reply.kind === "reading") onRead?.(reply.read);
        else if (reply.kind === "rows") {
          onRows?.(reply.rows);
          this.#child.send(ROWS_TAKEN);
        } else if (reply.kind === "done") resolve(reply.outcome as OutcomeOf<Sent>);
        else if (reply.kind === "refused") reject(new Refusal(reply.code, reply.message, reply.details));
        else if (reply.kind === "not compiled") reject(new NotCompiled(reply.message));
        else if (reply.kind === "schema changed") reject(new SchemaChanged());
        else if (reply.kind === "locked") reject(new FileLocked(this.#databaseFile));
      };
      this.#pending = { onReply, onEnd: (cause) => reject(cause instanceof Refusal ? cause : whyEnded(cause, limits)) };
      // A new process says "running" when it takes its first job, so that its launch is not charged to the query.
      if (!this.#hasRun) limitPhase(LAUNCH_ALLOWANCE_MS, unavailable("A query process did not start in time."));
      this.#hasRun = true;
      signal.addEventListener("abort", onAbort);
      this.#child.send(job);
    }).finally(() => {
      endPhase?.();
      signal.removeEventListener("abort", onAbort);
      this.#pending = undefined;
    });
  }

  /** A running job is finished first. */
  dropCopies(): void {
    if (this.#isAlive && this.#hasRun) this.#child.send(DROP_COPIES);
  }

  async close(): Promise<void> {
    this.#child.ref();
    (this.#child.stdout as Socket | null)?.ref();
    this.#child.channel?.ref();
    this.#end("the server is closing");
    await this.#closed;
  }

  #end(cause: Refusal | string): void {
    this.#isAlive = false;
    this.#child.kill("SIGKILL");
    this.#pending?.onEnd(cause);
  }
}

class FileLocked extends Locked {
  override readonly message = "The database is locked by a writer.";
  override readonly details: RefusalDetails;

  constructor(file: string) {
    super();
    this.details = {
      hint: "Wait a moment and try again.",
      forOwner:
        `${file}: database is locked, or is being written. If a program keeps it locked while it runs, as browsers do, ` +
        `close that program or serve a copy. See "The file" in docs/sqlite.md.`,
    };
  }
}

function whyEnded(cause: string, limits: Limits): Refusal {
  if (cause === OUT_OF_MEMORY) return outOfMemory(limits);
  if (cause === OUT_OF_TEMPORARY_SPACE) return outOfTemporarySpace(limits);
  return unavailable(`A query process was lost: ${cause}.`);
}

function outOfTemporarySpace({ max_temp_mb }: Limits): Refusal {
  return new Refusal("RESOURCE_LIMIT", `The query was stopped at the limit of ${max_temp_mb} MB of temporary files.`, {
    hint: "Sort, group and join fewer or smaller rows. If a plain SELECT fails too, ask the owner to raise max_temp_mb.",
  });
}

function sealingTimedOut({ seal_timeout_ms }: Limits): Refusal {
  return new Refusal("RESOURCE_LIMIT", `Preparing a masked copy took longer than the limit of ${seal_timeout_ms} ms.`, {
    hint: "Use other tables, or ask the owner to raise seal_timeout_ms.",
  });
}

function outOfMemory({ max_memory_mb }: Limits): Refusal {
  return new Refusal("RESOURCE_LIMIT", `The query was stopped at the memory limit of ${max_memory_mb} MB.`, {
    hint: "Build smaller strings and arrays, or aggregate over fewer rows.",
  });
}
