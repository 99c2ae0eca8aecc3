import { existsSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import type { SharedOptions } from "../../cli/options.ts";
import { Progress, print } from "../../cli/terminal.ts";
import { isDatabaseUrl } from "../../engines/open-engine.ts";
import { ConfigError, messageOf } from "../../errors.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { RawReader } from "../../gateway/raw-reader.ts";
import { toSettings } from "../../gateway/settings.ts";
import type { Policy } from "../../policy/policy.ts";
import { LogReader } from "../audit/log-reader.ts";
import { counted } from "../counted.ts";
import { type SharedWarnings, sharedWarningsFor } from "../shared-warnings.ts";
import { finishWritesBeforeStopping } from "../signals.ts";
import { callerOf, rolesShownBy, withGateway } from "../with-gateway.ts";
import { readActivity } from "./activity.ts";
import { pageOf } from "./page.ts";
import type { RoleReview } from "./role-section.ts";
import { Scrubber } from "./scrubber.ts";
import { findSinglingOut } from "./singling-out.ts";
import { reportedWarnings } from "./warnings.ts";

export async function runReport(options: SharedOptions & { readonly out: string }): Promise<void> {
  const out = resolve(options.out);
  // A slip must not overwrite the database, the policy, the key or the log.
  if (!/\.html?$/i.test(out) && existsSync(out)) {
    throw new ConfigError(`${out} exists and is no .html file, so it is kept. Choose another with --out.`);
  }
  const { auditFile } = toSettings(options);
  const { policy, views, shared, database } = await readPolicyInForce(options);

  const progress = new Progress();
  const reader = await RawReader.open(database);
  try {
    const scrubber = new Scrubber(reader.schema, views, reader.dialect);
    const roles: RoleReview[] = [];
    for (const view of views) {
      roles.push(await review(view, reportedWarnings(view, shared, policy.file), reader, progress));
    }
    // A log that the owner names must exist. The one beside the policy comes with the first server.
    const log = auditFile && (options.audit || existsSync(auditFile)) ? new LogReader(auditFile) : undefined;
    const onProgress = (calls: number): void => progress.update(`Read ${counted(calls, "call")}`);
    const activity = log && (await readActivity(log, options.role, scrubber, onProgress));
    const name = isDatabaseUrl(database) ? "the database" : basename(database);
    save(out, pageOf({ policy, database: name, roles, activity }, scrubber));
  } finally {
    progress.end();
    await reader.close();
  }
  print(`Wrote ${out}`);
}

interface PolicyInForce {
  readonly policy: Policy;
  readonly views: readonly RoleView[];
  readonly shared: SharedWarnings;
  readonly database: string;
}

function readPolicyInForce(options: SharedOptions): Promise<PolicyInForce> {
  // The log is only read, so it may be a rotated or read-only one.
  return withGateway({ ...options, audit: "off" }, rolesShownBy(options), async (gateway) => {
    const views = await gateway.views(options.role === undefined ? undefined : callerOf(options));
    const enforcer = await gateway.enforcer();
    const shared = await sharedWarningsFor(enforcer, views);
    return { policy: enforcer.policy, views, shared, database: gateway.database };
  });
}

async function review(view: RoleView, warnings: string[], reader: RawReader, progress: Progress): Promise<RoleReview> {
  const { disclosure } = view;
  const named = new Set([...disclosure.tables.names, ...disclosure.restricted.names]);
  return {
    view,
    warnings,
    people: await findSinglingOut(view, reader, (table) => progress.update(`Counting in ${table}`)),
    invisible: reader.schema.relations.flatMap(({ name }) => (named.has(name) ? [] : name)),
  };
}

function save(file: string, page: string): void {
  finishWritesBeforeStopping();
  try {
    writeFileSync(file, page);
  } catch (error) {
    throw new ConfigError(`${file}: cannot write the report: ${messageOf(error)}`);
  }
}
