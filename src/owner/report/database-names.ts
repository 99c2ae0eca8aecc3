import { basename, dirname, isAbsolute, relative } from "node:path";
import { isDatabaseUrl, urlParts } from "../../address.ts";
import type { Target } from "../../gateway/known-engines.ts";

/** What the page calls each database. It is passed around, so no name holds a URL, a host or a folder outside the policy's. */
export function databaseNames(targets: readonly Target[], policyFile: string): string[] {
  if (targets.length === 1)
    return targets.map(({ address }) => (isDatabaseUrl(address) ? "the database" : basename(address)));
  const names = targets.map((target) => shortName(target, dirname(policyFile)));
  return names.map((name, at) => (names.indexOf(name) === names.lastIndexOf(name) ? name : `${name} (${at + 1})`));
}

function shortName({ address, schema }: Target, folder: string): string {
  if (isDatabaseUrl(address)) {
    return (urlParts(address).database || "a server's database") + (schema === undefined ? "" : `, schema ${schema}`);
  }
  const path = relative(folder, address);
  return path.startsWith("..") || isAbsolute(path) ? basename(address) : path;
}
