import { isDatabaseUrl, withoutPassword } from "../../address.ts";
import { ConfigError } from "../../errors.ts";
import { signInOf, type Target } from "../../gateway/known-engines.ts";
import type { Scratch } from "../../gateway/owner-access.ts";
import { type SharedOptions, wholeNumber } from "../options.ts";
import type { ScratchDatabases } from "./scratch-databases.ts";

const DEFAULT_SAMPLE_ROWS = "5000";
const HAS_PASSWORD = /^[^/]*\/\/[^/?:]*:[^@/]+@|[?&]password=[^&]/;

export interface ProveOptions extends SharedOptions {
  readonly scratch?: string;
  readonly sampleRows?: string;
}

/** Undefined without `--scratch`. */
export function scratchOf(options: ProveOptions, served: Target, databases: ScratchDatabases): Scratch | undefined {
  const { scratch, sampleRows } = options;
  if (!isDatabaseUrl(served.address) && (scratch ?? sampleRows) !== undefined) {
    throw new ConfigError(
      "--scratch and --sample-rows are for PostgreSQL. A SQLite file is copied whole, to a folder under TMPDIR.",
    );
  }
  if (scratch === undefined) return undefined;
  if (!isDatabaseUrl(scratch))
    throw new ConfigError("--scratch must be a URL, such as postgres://me@localhost/postgres.");
  const server = signedIn(scratch, served);
  return {
    server,
    sampleRows: wholeNumber("--sample-rows", sampleRows ?? DEFAULT_SAMPLE_ROWS),
    willMake: (made) => databases.add({ server, ...made }),
  };
}

/** The served database's password, from a command or from the environment, goes to no other server. */
function signedIn(address: string, served: Target): Target {
  const variable = signInOf(address)?.passwordVariable ?? "";
  const isSameServer = serverOf(address) === serverOf(served.address);
  if (HAS_PASSWORD.test(address)) return { address };
  if (isSameServer) return { address, passwordCommand: served.passwordCommand };
  // An empty password in the URL overrides the variable, and leaves the password file to be read.
  return { address: process.env[variable] ? `${address}${address.includes("?") ? "&" : "?"}password=` : address };
}

/** The parts of a URL that choose the server, as they are written. Throws for an ambiguous URL. */
function serverOf(address: string): string {
  const [, host, search] = /\/\/(?:[^/?]*@)?([^/?]*)[^?]*\??(.*)/s.exec(withoutPassword(address)) ?? [];
  const choosing = [...new URLSearchParams(search)].filter(([key]) => /^(host|port|service)/.test(key));
  return JSON.stringify([host, choosing]);
}
