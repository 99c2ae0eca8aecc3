import { type ChildProcess, fork } from "node:child_process";
import { mkdtempSync, rm } from "node:fs";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Refusal } from "../../errors.ts";
import type { Deadline } from "../../guard/deadline.ts";
import { SchemaChanged } from "../../guard/query.ts";
import { unavailable } from "../../guard/refusals.ts";
import type { Limits } from "../../policy/limits.ts";
import { FileLocked } from "./file/file-locked.ts";
import {
  DROP_COPIES,
  type Job,
  NotCompiled,
  OUT_OF_MEMORY,
  OUT_OF_TEMPORARY_SPACE,
  type Outcomes,
  type Phase,
  type Reply,
} from "./messages.ts";

const LAUNCH_ALLOWANCE_MS = 10_000;

interface Pending {
  onReply(reply: Reply): void;
  onEnd(cause: string): void;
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
    // Only there can the process not tell its temporary files from those of others.
    const folder = process.platform === "win32" ? mkdtempSync(join(tmpdir(), "private-db-mcp-")) : undefined;
    if (folder) Object.assign(env, { TMP: folder, TEMP: folder });
    const entry = createRequire(import.meta.url).resolve("#sqlite-child");
    this.#child = fork(entry, [databaseFile], { env, execArgv: [], stdio: ["ignore", "pipe", "inherit", "ipc"] });
    let lastWords = "";
    this.#child.stdout?.on("data", (chunk) => {
      lastWords += chunk;
    });
    this.#child.on("message", (reply) => this.#pending?.onReply(reply as Reply));
    this.#child.on("error", (error) => this.#end(error.message));
    this.#closed = new Promise((resolve) => {
      this.#child.on("close", (code, signal) => {
        this.#end(lastWords || `it ended with ${signal ?? `status ${code}`}`);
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

  /** A launch and the making of copies have limits of their own, and the deadline stands still meanwhile. */
  run<Kind extends Job["kind"]>(
    job: Job & { kind: Kind },
    limits: Limits,
    deadline: Deadline,
  ): Promise<Outcomes[Kind]> {
    const { signal } = deadline;
    return new Promise((resolve, reject) => {
      let phaseTimer: NodeJS.Timeout | undefined;
      let sealingEndsAt: number | undefined;
      let resumeDeadline: (() => void) | undefined;
      const endPhase = (): void => {
        clearTimeout(phaseTimer);
        resumeDeadline?.();
        resumeDeadline = undefined;
      };
      const release = (): void => {
        endPhase();
        signal.removeEventListener("abort", onAbort);
        this.#pending = undefined;
      };
      const stop = (refusal: Refusal): void => {
        release();
        this.#end("stopped");
        reject(refusal);
      };
      const onAbort = (): void => stop(signal.reason);
      const limitPhase = (milliseconds: number, refusal: Refusal): void => {
        resumeDeadline = deadline.pause();
        phaseTimer = setTimeout(() => stop(refusal), milliseconds);
      };
      const enter = ({ kind }: Phase): void => {
        endPhase();
        if (kind !== "sealing") return;
        sealingEndsAt ??= performance.now() + limits.seal_timeout_ms;
        limitPhase(Math.max(1, sealingEndsAt - performance.now()), sealingTimedOut(limits));
      };

      this.#pending = {
        onReply: (reply) => {
          if (reply.kind === "sealing" || reply.kind === "running") return enter(reply);
          release();
          if (reply.kind === "done") resolve(reply.outcome as Outcomes[Kind]);
          else reject(toError(reply, this.#databaseFile));
        },
        onEnd: (cause) => stop(whyEnded(cause, limits)),
      };
      // A new process says "running" when it takes its first job, so that its launch is not charged to the query.
      if (!this.#hasRun) limitPhase(LAUNCH_ALLOWANCE_MS, unavailable("A query process did not start in time."));
      this.#hasRun = true;
      signal.addEventListener("abort", onAbort);
      this.#child.send(job);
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

  #end(cause: string): void {
    this.#isAlive = false;
    this.#child.kill("SIGKILL");
    this.#pending?.onEnd(cause);
  }
}

function toError(reply: Exclude<Reply, Phase | { kind: "done" }>, file: string): Error {
  if (reply.kind === "locked") return new FileLocked(file);
  if (reply.kind === "refused") return new Refusal(reply.code, reply.message, reply.details);
  return reply.kind === "not compiled" ? new NotCompiled(reply.message) : new SchemaChanged();
}

function whyEnded(cause: string, limits: Limits): Refusal {
  if (cause === OUT_OF_MEMORY) return outOfMemory(limits);
  return cause === OUT_OF_TEMPORARY_SPACE
    ? outOfTemporarySpace(limits)
    : unavailable(`A query process was lost: ${cause}.`);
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
