import { relative, sep } from "node:path";
import { isDatabaseUrl, withoutPassword } from "../../../address.ts";
import { ConfigError } from "../../../errors.ts";
import { ENVIRONMENT_VARIABLE } from "../../../gateway/settings.ts";

/** How a policy in `folder` names the database: a path from there, or the URL without its passwords. */
export function databaseName(database: string, folder: string): { written: string; hadPassword: boolean } {
  if (!isDatabaseUrl(database)) {
    const written = relative(folder, database).split(sep).join("/");
    if (!written.match(ENVIRONMENT_VARIABLE)) return { written, hadPassword: false };
    throw new ConfigError(`${database}: a policy would read part of this path as an environment variable. Rename it.`);
  }
  const written = withoutPassword(database);
  return { written, hadPassword: written !== database };
}
