import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { isDatabaseUrl } from "../address.ts";
import type { SharedOptions } from "./options.ts";

export interface ServerCommand {
  readonly command: string;
  readonly args: string[];
}

/** Starts this very program as a stdio server, from any folder and with any PATH. A database URL is passed as it is. */
export function serverCommand(options: Partial<SharedOptions>): ServerCommand {
  const { policy, db, audit } = options;
  const flags = [
    ["--policy", policy && resolve(policy)],
    ["--db", db && (isDatabaseUrl(db) ? db : resolve(db))],
    ["--password-command", options.passwordCommand],
    ["--audit", audit && (audit === "off" ? audit : resolve(audit))],
    ["--max-rows", options.maxRows],
    ["--fingerprint", options.fingerprint],
    ["--toolset", options.toolset],
    ["--role", options.role],
    ...Object.entries(options.var ?? {}).map(([name, value]) => ["--var", `${name}=${value}`]),
  ];
  const given = flags.filter((flag): flag is [string, string] => Boolean(flag[1]));
  return { command: process.execPath, args: [realpathSync(process.argv[1] as string), "serve", ...given.flat()] };
}
