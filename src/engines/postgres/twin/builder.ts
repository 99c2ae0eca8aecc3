import { createHash, createHmac, pbkdf2Sync, randomBytes } from "node:crypto";
import { ConfigError } from "../../../errors.ts";
import type { Scratch, Target } from "../../engine.ts";
import { quoteName } from "../names.ts";
import type { Findings } from "./findings.ts";
import { define } from "./rebuild.ts";
import { administer, databaseOn, making, type Rights, withParameters } from "./scratch-server.ts";
import { ScratchSession } from "./scratch-session.ts";
import type { Structure } from "./structure.ts";
import { OWN_SCHEMAS } from "./structure-sql.ts";

// Any role of the served database may have written a function that an index or a view runs. So the twins are built and
// probed by a role that has no rights worth taking. It has its own login, since that code could undo a SET ROLE.

const SCRAM_ROUNDS = 4096;

/** Who builds and probes the twins. */
export interface Builder {
  readonly server: Target;
  /** Set on a throwaway role, which must be let into each database. */
  readonly role?: string;
}

/** The scratch role itself, if it has only CREATEDB or there is no code to run. `database` is the first twin. */
export async function chooseBuilder(
  scratch: Scratch,
  { isPrivileged, mayMakeRoles }: Rights,
  database: string,
  { hasCode }: Structure,
): Promise<Builder> {
  const throwaway = isPrivileged && mayMakeRoles ? await makeRole(scratch, database) : undefined;
  if (throwaway) return throwaway;
  if (!isPrivileged || !hasCode) return { server: scratch.server };
  const cause = mayMakeRoles
    ? "no new role can be made there and log in with a password"
    : "it cannot make a lesser one";
  throw new ConfigError(
    `The database's functions and views must not run with the rights of this scratch role, and ${cause}. ` +
      "Give --scratch a role that has only CREATEDB, is a member of no other, and owns no database.",
  );
}

export async function admit({ server }: Scratch, { role }: Builder, database: string): Promise<void> {
  if (role) await administer(server, (session) => session.run(`GRANT ALL ON DATABASE ${database} TO ${role}`));
}

/** The scratch role's only work inside a twin. It comes before anything of the schema's own exists there. */
export function installExtensions(
  { server }: Scratch,
  { role }: Builder,
  database: string,
  { groundwork }: Structure,
  findings: Findings,
): Promise<void> {
  return administer(databaseOn(server, database, {}), async (session) => {
    for (const [{ label }, cause] of await define(session, groundwork)) {
      const advice = cause.startsWith("permission denied") ? "; give --scratch a superuser" : "";
      findings.notRebuilt(label, cause + advice);
    }
    for (const schema of role ? await session.list(OWN_SCHEMAS) : [])
      await session.run(`GRANT ALL ON SCHEMA ${quoteName(schema)} TO ${role}`);
  });
}

/** Undefined if the server does not take it. */
async function makeRole(scratch: Scratch, database: string): Promise<Builder | undefined> {
  const password = randomBytes(24).toString("hex");
  const role = await making(scratch, "ROLE", async (session, name) => {
    if (await session.refusalOf(`CREATE ROLE ${name} LOGIN PASSWORD '${scramVerifier(password)}'`)) return undefined;
    // Only a member may end its sessions.
    await session.run(`GRANT ${name} TO CURRENT_USER`);
    return name;
  });
  if (!role) return undefined;
  const builder = {
    role,
    server: { address: withParameters(scratch.server.address, `user=${role}&password=${password}`) },
  };
  await admit(scratch, builder, database);
  // A pooler may log everyone in as one role.
  const logIn = ScratchSession.on(databaseOn(builder.server, database, {}), (each) => each.list("SELECT session_user"));
  const [user] = await logIn.catch(() => []);
  return user === role ? builder : undefined;
}

/** Keeps the password itself out of the server's log. */
function scramVerifier(password: string): string {
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password, salt, SCRAM_ROUNDS, 32, "sha256");
  const keyOf = (side: string): Buffer => createHmac("sha256", salted).update(`${side} Key`).digest();
  const stored = createHash("sha256").update(keyOf("Client")).digest("base64");
  return `SCRAM-SHA-256$${SCRAM_ROUNDS}:${salt.toString("base64")}$${stored}:${keyOf("Server").toString("base64")}`;
}
