import { Refusal } from "../../../errors.ts";
import { runQuery } from "../../../guard/pipeline.ts";
import { type ColumnsRead, Locked, SchemaChanged } from "../../../guard/query.ts";
import { shorten } from "../../../guard/row-collector.ts";
import { DEFAULT_LIMITS } from "../../../policy/limits.ts";
import { faultOf } from "../file/driver.ts";
import { findOwnerSqlFault } from "../guard/owner-sql.ts";
import type { SqliteSession } from "../guard/session.ts";
import { DROP_COPIES, type Job, NotCompiled, type OutcomeOf, type Reply, ROWS_TAKEN } from "../messages.ts";
import { readSchema } from "../schema/read-schema.ts";
import { describeFault } from "./faults.ts";
import { liftIntegers } from "./lift-integers.ts";
import { RawRows } from "./raw-rows.ts";
import { SessionPool } from "./session-pool.ts";
import { startWatchdog } from "./start-watchdog.ts";

// The entry point of a query process.

const SCHEMA_SESSION = "";
/** Queries that follow each other this closely keep the file open between them. */
const BURST_GAP_MS = 100;

/** SQLite's messages quote values of any length, and no cap covers the server's own memory. */
const LONGEST_MESSAGE_BYTES = 4000;

const brief = (message: string): string => shorten(message, LONGEST_MESSAGE_BYTES);
const file = process.argv[2] as string;
const send = (reply: Reply): void => void process.send?.(reply);
const watch = startWatchdog();
const sessions = new SessionPool(file, (kind) => send({ kind }));
const rawRows = new RawRows((rows) => send({ kind: "rows", rows }));
let lastQueryEndedAt = Number.NEGATIVE_INFINITY;
let releaseTimer: NodeJS.Timeout | undefined;

async function perform(job: Job, session: SqliteSession): Promise<OutcomeOf<Job>> {
  const { source } = session;
  if (job.kind === "schema") return source.file.version === job.knownVersion ? null : readSchema(source);
  if (job.kind === "raw") return rawRows.read(source, job);
  if (source.file.version !== job.scope.sourceVersion) throw new SchemaChanged();
  if (job.kind === "vet") return findOwnerSqlFault(source, job.scope.tables);
  // A message of its own, since a query that passes a limit ends with this process.
  const onRead = (read: readonly ColumnsRead[]): void => send({ kind: "reading", read });
  const request = { ...liftIntegers(job), onRead };
  return runQuery(session, request);
}

async function answer(job: Job): Promise<Reply> {
  const [id, limits] = job.kind === "query" ? [job.scope.id, job.limits] : [SCHEMA_SESSION, DEFAULT_LIMITS];
  // Work on the schema writes no temporary files, so no copy is dropped to make room for it.
  const temporaryMb = job.kind === "query" ? limits.max_temp_mb : Number.POSITIVE_INFINITY;
  try {
    const caps = { memoryMb: limits.max_memory_mb, temporaryMb };
    const outcome = await sessions.read(id, temporaryMb, (session) => watch(caps, () => perform(job, session)));
    return { kind: "done", outcome };
  } catch (error) {
    if (error instanceof SchemaChanged) return { kind: "schema changed" };
    if (error instanceof NotCompiled) return { kind: "not compiled", message: brief(error.message) };
    if (error instanceof Locked || faultOf(error) === "locked") return { kind: "locked" };
    // After anything but a plain refusal, the connection's state is in doubt.
    if (!(error instanceof Refusal)) sessions.drop(id);
    const { code, message, details } = error instanceof Refusal ? error : describeFault(error, file);
    const forOwner = details.forOwner && brief(details.forOwner);
    return { kind: "refused", code, message: brief(message), details: { ...details, forOwner } };
  }
}

async function handle(job: Job | typeof DROP_COPIES): Promise<void> {
  if (job === DROP_COPIES) return sessions.dropAllBut(SCHEMA_SESSION);
  const isInBurst = performance.now() - lastQueryEndedAt < BURST_GAP_MS;
  const reply = await answer(job);
  if (job.kind === "query" && !job.dryRun && reply.kind !== "locked") lastQueryEndedAt = performance.now();
  // While this process has a WAL database open, its last writer cannot fold the `-wal` into it and remove it.
  clearTimeout(releaseTimer);
  if (isInBurst) releaseTimer = setTimeout(() => sessions.releaseFile(), BURST_GAP_MS);
  else sessions.releaseFile();
  send(reply);
}

let lastHandled = Promise.resolve();
process.once("message", () => send({ kind: "running" }));
process.on("message", (job: Job | typeof DROP_COPIES | typeof ROWS_TAKEN) => {
  if (job === ROWS_TAKEN) return rawRows.onTaken();
  // One after the other: copies must not be dropped under a running query.
  lastHandled = lastHandled.then(() => handle(job));
});
process.on("disconnect", () => process.exit());
// A signal to the whole process group is for the server, which finishes its calls and then ends this process.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
