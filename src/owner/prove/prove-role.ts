import { existsSync } from "node:fs";
import { LRUCache } from "lru-cache";
import { toSettings } from "../../gateway/settings.ts";
import { LogReader } from "../audit/log-reader.ts";
import type { OnProgress, SharedOptions, Tell } from "../options.ts";
import { callerOf, withGateway } from "../with-gateway.ts";
import { type Conclusion, conclusionOf, type Evidence } from "./evidence.ts";
import { prove } from "./prove.ts";

const MOST_LOGGED_QUERIES = 5000;

/** What `prove --json` prints. */
export type Proof = Evidence & Conclusion & { readonly logged_queries: number };

/** `folder` is private, and removed by the caller. */
export async function proveRole(
  options: SharedOptions,
  folder: string,
  tell: Tell,
  onProgress: OnProgress,
): Promise<Proof> {
  const loggedQueries = await latestQueries(toSettings(options).auditFile);
  const caller = callerOf(options);
  const evidence = await withGateway({ ...options, audit: "off" }, caller, tell, async (gateway) =>
    prove({ gateway, caller, view: await gateway.owner.admit(caller), loggedQueries, folder, onProgress }),
  );
  return { ...evidence, logged_queries: loggedQueries.length, ...conclusionOf(evidence) };
}

async function latestQueries(auditFile: string | undefined): Promise<string[]> {
  if (!auditFile || !existsSync(auditFile)) return [];
  const queries = new LRUCache<string, true>({ max: MOST_LOGGED_QUERIES });
  await new LogReader(auditFile).forEach(({ sql }) => {
    if (sql) queries.set(sql, true);
  });
  return [...queries.rkeys()];
}
