import { relative, sep } from "node:path";
import { isDatabaseUrl } from "../../../engines/open-engine.ts";
import { ConfigError } from "../../../errors.ts";

/** How a policy in `folder` names the database: a path from there, or the URL without its passwords. */
export function databaseName(database: string, folder: string): { written: string; hadPassword: boolean } {
  if (!isDatabaseUrl(database)) {
    const written = relative(folder, database).split(sep).join("/");
    if (!/\$\{\w+\}/.test(written)) return { written, hadPassword: false };
    throw new ConfigError(`${database}: a policy would read part of this path as an environment variable. Rename it.`);
  }
  // By text: `URL` rejects what a driver accepts, such as a user with no host. A password may hold an `@` of its own.
  const [, address = "", query = ""] =
    /^([^?]*)\??(.*)$/s.exec(database.replace(/^(\w+:\/\/[^:/]*):[^/]*@/, "$1@")) ?? [];
  const kept = query
    .split("&")
    .filter((pair) => pair && !/password/i.test([...new URLSearchParams(pair).keys()].join()));
  const written = kept.length > 0 ? `${address}?${kept.join("&")}` : address;
  return { written, hadPassword: written !== database };
}
