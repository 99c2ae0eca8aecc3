import { existsSync } from "node:fs";
import { LRUCache } from "lru-cache";
import { toSettings } from "../../../gateway/settings.ts";
import { LogReader } from "../../../owner/audit/log-reader.ts";
import { counted } from "../../../owner/counted.ts";
import { type Conclusion, conclusionOf, type Evidence } from "../../../owner/prove/evidence.ts";
import { prove } from "../../../owner/prove/prove.ts";
import { callerOf, withGateway } from "../../../owner/with-gateway.ts";
import type { SharedOptions } from "../../options.ts";
import { EXIT, Progress, print, printJson } from "../../terminal.ts";
import { inPrivateFolder } from "./private-folder.ts";

const MOST_LOGGED_QUERIES = 5000;
const MOST_SHOWN = 15;

interface ProveOptions extends SharedOptions {
  readonly json?: boolean;
}

export function runProve(options: ProveOptions): Promise<void> {
  return inPrivateFolder((folder) => proveIn(folder, options));
}

async function proveIn(folder: string, options: ProveOptions): Promise<void> {
  const loggedQueries = await latestQueries(toSettings(options).auditFile);
  const progress = new Progress();
  const caller = callerOf(options);
  const evidence = await withGateway({ ...options, audit: "off" }, caller, async (gateway) => {
    const view = await gateway.admit(caller);
    const onProgress = (step: string): void => progress.update(step);
    return prove({ gateway, caller, view, loggedQueries, folder, onProgress });
  }).finally(() => progress.end());
  const conclusion = conclusionOf(evidence);
  if (options.json) printJson({ ...evidence, logged_queries: loggedQueries.length, ...conclusion });
  else printEvidence(evidence, loggedQueries.length, conclusion);
  if (conclusion.verdict !== "pass") process.exitCode = EXIT.failed;
}

async function latestQueries(auditFile: string | undefined): Promise<string[]> {
  if (!auditFile || !existsSync(auditFile)) return [];
  const queries = new LRUCache<string, true>({ max: MOST_LOGGED_QUERIES });
  for await (const batch of new LogReader(auditFile).read()) {
    for (const { sql } of batch) if (sql) queries.set(sql, true);
  }
  return [...queries.rkeys()];
}

function printEvidence(evidence: Evidence, loggedCount: number, { verdict, meaning }: Conclusion): void {
  const { changed_values, removed_rows, compared, failed, inconclusive, untouched, unread, differences } = evidence;
  const list = (items: readonly string[]): void => {
    for (const item of items.slice(0, MOST_SHOWN)) print(`  ${item}`);
    if (items.length > MOST_SHOWN) print(`  and ${items.length - MOST_SHOWN} more (--json lists all)`);
  };
  print(`Twin: ${changed_values} hidden values scrambled, ${removed_rows} hidden rows removed.`);
  print(`Sent both twins generated probes and named queries, and ${loggedCount} from the audit log.`);
  print(`Compared the replies to ${counted(compared, "call")}.`);
  if (failed > 0) print(`${failed} more got the same error from both, and read no data.`);
  if (inconclusive > 0) print(`${inconclusive} more hit a limit or change on every call, and show nothing.`);
  if (untouched.length > 0) print("Left as it is, and so not tested:");
  list(untouched);
  print();
  if (verdict === "fail") {
    print(`FAIL: ${differences.length} replies differ, so they depend on hidden data:`);
    list(differences);
  } else if (verdict === "pass") print("PASS: no reply differs.");
  else if (changed_values + removed_rows === 0) print("INCONCLUSIVE: nothing was scrambled.");
  else {
    print(`INCONCLUSIVE: ${counted(unread.length, "column")} could not be compared:`);
    list(unread);
  }
  print(meaning);
}
