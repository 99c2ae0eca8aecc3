import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ConfigError } from "../../../errors.ts";
import type { Scratch, Target } from "../../engine.ts";
import { quoteName } from "../names.ts";
import { ScratchSession } from "./scratch-session.ts";

const RIGHTS = `SELECT pg_catalog.pg_is_in_recovery(), rolcreatedb OR rolsuper, rolname
  FROM pg_catalog.pg_roles WHERE rolname = current_user`;
const END_SESSIONS = `SELECT pg_catalog.pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity
  WHERE $1::text IN (application_name, datname) AND usename = session_user`;

/** Throws unless databases can be made there. */
export function checkScratchServer(server: Target): Promise<void> {
  return ScratchSession.on(server, async (session) => {
    const [[isReplica, mayCreate, role] = []] = await session.run(RIGHTS);
    if (isReplica === "t") throw new ConfigError("The scratch server is a read replica. Give one that can be written.");
    if (mayCreate === "t") return;
    throw new ConfigError(
      `The scratch role cannot make databases. Give another, or run: ALTER ROLE ${quoteName(role ?? "")} CREATEDB`,
    );
  });
}

/**
 * Makes a database that no other role can connect to, with the first of `clauses` that the server takes.
 * Returns its name, and which clause that was.
 */
export function createDatabase(
  { server, willMake }: Scratch,
  clauses: readonly string[],
): Promise<{ name: string; clause: string }> {
  const name = `private_db_mcp_prove_${randomBytes(12).toString("hex")}`;
  return ScratchSession.on(server, async (session) => {
    // Lets `dropDatabase` find this session, which would finish its statement even after this process has died.
    await session.run(`SET application_name = ${name}`);
    await willMake(name);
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
export function dropDatabase(server: Target, name: string): Promise<void> {
  return ScratchSession.on(server, async (session) => {
    while ((await session.run(END_SESSIONS, [name])).length > 0) await sleep(20);
    const refusal = await session.refusalOf(`DROP DATABASE IF EXISTS ${quoteName(name)}`);
    if (refusal) throw new ConfigError(refusal.serverMessage);
  });
}

/** A database of that server, with these settings in every session. */
export function databaseOn(server: Target, name: string, settings: Readonly<Record<string, string>>): Target {
  const [, search] = /\?(.*)$/s.exec(server.address) ?? [];
  const own = new URLSearchParams(search).getAll("options").slice(-1);
  const added = Object.entries(settings).map(([key, value]) => `-c ${`${key}=${value}`.replace(/[\\\s]/g, "\\$&")}`);
  const parameters = `dbname=${name}&options=${encodeURIComponent([...own, ...added].join(" "))}`;
  return { ...server, address: `${server.address}${search === undefined ? "?" : "&"}${parameters}` };
}
