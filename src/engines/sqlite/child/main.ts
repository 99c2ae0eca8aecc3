import { LRUCache } from "lru-cache";
import { Refusal } from "../../../errors.ts";
import { DEFAULT_LIMITS } from "../../../policy/limits.ts";
import { SchemaChanged } from "../../engine.ts";
import { findOwnerSqlFault } from "../guard/owner-sql.ts";
import { Session } from "../guard/session.ts";
import { Source } from "../guard/source.ts";
import { type Job, NotCompiled, type Outcomes, type Phase, type Reply } from "../messages.ts";
import { readSchema } from "../schema/read-schema.ts";
import { describeFault } from "./faults.ts";
import { startWatchdog } from "./start-watchdog.ts";

// The entry point of a query process.

const MOST_SESSIONS = 64;
const SCHEMA_SESSION = "";

const file = process.argv[2] as string;
const setMemoryCap = startWatchdog();
/** One connection for each scope, so that no two roles or tenants ever share a view or a copy. */
const sessions = new LRUCache<string, Session>({ max: MOST_SESSIONS, dispose: (session) => session.close() });
let previous: Session | undefined;

const send = (reply: Reply): void => void process.send?.(reply);
const announce = (phase: Phase): void => send({ kind: "phase", phase });

/** A session inside a read transaction on the file as it is now. */
function begin(id: string): Session {
  let session = sessions.get(id);
  if (!session?.source.begin()) {
    sessions.delete(id);
    session = new Session(Source.open(file), announce);
    sessions.set(id, session);
  }
  if (session !== previous) previous?.source.releaseMemory();
  previous = session;
  return session;
}

function perform(job: Job, id: string): Outcomes[Job["kind"]] {
  const session = begin(id);
  const { source } = session;
  try {
    if (job.kind === "schema") return source.version === job.knownVersion ? null : readSchema(source);
    if (source.version !== job.scope.sourceVersion) throw new SchemaChanged();
    return job.kind === "vet" ? findOwnerSqlFault(source, job.scope.tables) : session.query(job);
  } finally {
    source.end();
  }
}

function answer(job: Job): Reply {
  const id = job.kind === "query" ? job.scope.id : SCHEMA_SESSION;
  try {
    return { kind: "done", outcome: perform(job, id) };
  } catch (error) {
    if (error instanceof SchemaChanged) return { kind: "schema changed" };
    if (error instanceof NotCompiled) return { kind: "not compiled", message: error.message };
    // After anything but a plain refusal, the connection's state is in doubt.
    if (!(error instanceof Refusal)) sessions.delete(id);
    const { code, message, details } = error instanceof Refusal ? error : describeFault(error, file);
    return { kind: "refused", code, message, details };
  }
}

process.once("message", () => announce("running"));
process.on("message", (job: Job) => {
  setMemoryCap((job.kind === "query" ? job.limits : DEFAULT_LIMITS).max_memory_mb);
  const reply = answer(job);
  setMemoryCap(0);
  send(reply);
});
process.on("disconnect", () => process.exit());
// A signal to the whole process group is for the server, which finishes its calls and then ends this process.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
