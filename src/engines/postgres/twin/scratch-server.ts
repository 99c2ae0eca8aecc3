import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ConfigError } from "../../../errors.ts";
import type { Scratch, ScratchObject, Target } from "../../engine.ts";
import { quoteName } from "../names.ts";
import { ScratchSession } from "./scratch-session.ts";

const PREFIX = "private_db_mcp_prove_";
/** The role that logged in counts, since any code can go back to it. A database's owner may alter or drop it. */
const RIGHTS = `SELECT pg_is_in_recovery(), rolcreatedb AND rolinherit OR rolsuper, rolname, rolcreatedb, rolcreaterole OR rolsuper,
    (SELECT rolsuper OR rolcreaterole OR rolreplication OR rolbypassrls OR oid IN (SELECT member FROM pg_auth_members)
      OR oid IN (SELECT datdba FROM pg_database WHERE datname !~ '^${PREFIX}') FROM pg_roles WHERE rolname = session_user)
  FROM pg_roles WHERE rolname = current_user`;
const END_SESSIONS = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE $1::text IN (application_name, datname, usename) AND (usename = session_user OR usename ~ '^${PREFIX}')`;

/** What the scratch role may do. */
export interface Rights {
  /** It has more than CREATEDB. */
  readonly isPrivileged: boolean;
  readonly mayMakeRoles: boolean;
}

/** A session of the scratch role. Its database may be the served one, whose own operators must not be found. */
export function administer<Result>(
  server: Target,
  work: (session: ScratchSession) => Promise<Result>,
): Promise<Result> {
  return ScratchSession.on(server, async (session) => {
    await session.run("SET search_path = pg_catalog");
    return work(session);
  });
}

/** Throws unless databases can be made there. */
export function checkScratchServer(server: Target): Promise<Rights> {
  return administer(server, async (session) => {
    const [[isReplica, isFit, role, mayCreate, mayMakeRoles, isPrivileged] = []] = await session.run(RIGHTS);
    if (isReplica === "t") throw new ConfigError("The scratch server is a read replica. Give one that can be written.");
    if (isFit === "t") return { isPrivileged: isPrivileged === "t", mayMakeRoles: mayMakeRoles === "t" };
    const [fault, cure] =
      mayCreate === "t"
        ? ["does not inherit the rights to what it makes", "INHERIT"]
        : ["cannot make databases", "CREATEDB"];
    throw new ConfigError(
      `The scratch role ${fault}. Give another, or run: ALTER ROLE ${quoteName(role ?? "")} ${cure}`,
    );
  });
}

/** Gives `make` a new name, once it is certain that what has that name will be dropped. */
export function making<Result>(
  { server, willMake }: Scratch,
  kind: ScratchObject["kind"],
  make: (session: ScratchSession, name: string) => Promise<Result>,
): Promise<Result> {
  const name = `${PREFIX}${randomBytes(12).toString("hex")}`;
  return administer(server, async (session) => {
    // Lets `drop` find this session, which would finish its statement even after this process has died.
    await session.run(`SET application_name = ${name}`);
    await willMake({ kind, name });
    return make(session, name);
  });
}

/**
 * Makes a database that no other role can connect to, with the first of `clauses` that the server takes.
 * Returns its name, and which clause that was.
 */
export function createDatabase(
  scratch: Scratch,
  clauses: readonly string[],
): Promise<{ name: string; clause: string }> {
  return making(scratch, "DATABASE", async (session, name) => {
    let cause = "";
    for (const clause of clauses) {
      const refusal = await session.refusalOf(`CREATE DATABASE ${name} ${clause} ALLOW_CONNECTIONS false`);
      cause = refusal?.serverMessage ?? "";
      if (refusal) continue;
      await session.run(`REVOKE ALL ON DATABASE ${name} FROM PUBLIC`);
      await session.run(`ALTER DATABASE ${name} ALLOW_CONNECTIONS true`);
      return { name, clause };
    }
    throw new ConfigError(`Cannot make a database on the scratch server: ${cause}.`);
  });
}

/** Without FORCE, which fails for a role that may not signal an autovacuum worker. */
export function drop(server: Target, { kind, name }: ScratchObject): Promise<void> {
  return administer(server, async (session) => {
    while ((await session.run(END_SESSIONS, [name])).length > 0) await sleep(20);
    const refusal = await session.refusalOf(`DROP ${kind} IF EXISTS ${quoteName(name)}`);
    if (refusal) throw new ConfigError(refusal.serverMessage);
  });
}

/** A database of that server, with these settings in every session. */
export function databaseOn(server: Target, name: string, settings: Readonly<Record<string, string>>): Target {
  const [, search] = /\?(.*)$/s.exec(server.address) ?? [];
  const own = new URLSearchParams(search).getAll("options").slice(-1);
  const added = Object.entries(settings).map(([key, value]) => `-c ${`${key}=${value}`.replace(/[\\\s]/g, "\\$&")}`);
  const parameters = `dbname=${name}&options=${encodeURIComponent([...own, ...added].join(" "))}`;
  return { ...server, address: withParameters(server.address, parameters) };
}

/** The added parameters override those that the URL has. */
export function withParameters(address: string, parameters: string): string {
  return `${address}${address.includes("?") ? "&" : "?"}${parameters}`;
}
