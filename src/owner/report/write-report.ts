import { existsSync, writeFileSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { warningsFor } from "../../disclosure/warnings.ts";
import { ConfigError } from "../../errors.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import type { Target } from "../../gateway/known-engines.ts";
import { hasDrifted } from "../../gateway/pin.ts";
import { toSettings } from "../../gateway/settings.ts";
import { byDatabase } from "../../gateway/targets.ts";
import { LogReader } from "../audit/log-reader.ts";
import type { OnProgress, SharedOptions } from "../options.ts";
import { type SharedWarnings, sharedWarningsFor } from "../shared-warnings.ts";
import { UnmaskedReader } from "../unmasked-reader.ts";
import { withViews } from "../with-gateway.ts";
import { withoutSummaries } from "../without-summaries.ts";
import { writing } from "../write-file.ts";
import { readActivity } from "./activity.ts";
import { databaseNames } from "./database-names.ts";
import { pageOf } from "./page.ts";
import type { RoleReview } from "./role-section.ts";
import { Scrubber } from "./scrubber.ts";
import { findSinglingOut } from "./singling-out.ts";

const SQL_TO_PASTE = /^(ALTER|CREATE|DROP|GRANT|REVOKE) /;

interface ReviewedDatabase {
  readonly target: Target;
  readonly views: readonly RoleView[];
  readonly shared: SharedWarnings;
}

/** Returns the page's absolute path. */
export async function writeReport(
  options: SharedOptions & { readonly out: string },
  onProgress: OnProgress,
): Promise<string> {
  const out = resolve(options.out);
  // A mistyped --out must not overwrite the database, the policy, the key or the log.
  if (!/\.html?$/i.test(out) && existsSync(out)) {
    throw new ConfigError(`${out} exists and is no .html file, so it is kept. Choose another with --out.`);
  }
  const { auditFile } = toSettings(options);
  // The log is only read, so it may be a rotated or read-only one.
  const unlogged = { ...options, audit: "off" };
  const { policy, views, databases } = await withViews(unlogged, async (gateway, views) => {
    const databases: ReviewedDatabase[] = [];
    for (const group of byDatabase(views)) {
      databases.push({ target: group[0].target, views: group, shared: await sharedWarningsFor(gateway, group) });
    }
    return { policy: await gateway.owner.policy(), views, databases };
  });

  const names = databaseNames(
    databases.map(({ target }) => target),
    policy.file,
  );
  const roles: RoleReview[] = [];
  for (const [at, database] of databases.entries()) {
    const name = databases.length > 1 ? names[at] : undefined;
    roles.push(...(await reviewRoles(database, name, policy.file, onProgress)));
  }
  roles.sort((left, right) => views.indexOf(left.view) - views.indexOf(right.view));

  // Any scrubber will do for a role that the policy no longer has: each blanks all that it does not know.
  const scrubberOf = (role: string | undefined): Scrubber =>
    (roles.find(({ view }) => view.role.name === role) ?? (roles[0] as RoleReview)).scrubber;
  // A log that the owner names must exist. The one beside the policy is missing until a server has run.
  const log = auditFile && (options.audit || existsSync(auditFile)) ? new LogReader(auditFile) : undefined;
  const activity = log && (await readActivity(log, options.role, scrubberOf, onProgress));
  const database = names.length > 1 ? `${names.length} databases` : names.join();
  const page = pageOf({ policy, database, roles, activity });
  writing(out, "write the report", () => writeFileSync(out, page));
  return out;
}

async function reviewRoles(
  { target, views, shared }: ReviewedDatabase,
  database: string | undefined,
  policyFile: string,
  onProgress: OnProgress,
): Promise<RoleReview[]> {
  const reader = await UnmaskedReader.open(target);
  try {
    const scrubber = new Scrubber(reader.schema, views, reader.dialect);
    const roles: RoleReview[] = [];
    for (const view of views) {
      const named = new Set([...view.disclosure.tables.names, ...view.disclosure.restricted.names]);
      // A summary's rows are groups, and none of them is a person.
      const ofTables = { ...view, disclosure: withoutSummaries(view.disclosure, view.dialect) };
      roles.push({
        view,
        database,
        scrubber,
        warnings: reportedWarnings(view, shared, policyFile),
        people: await findSinglingOut(ofTables, reader, (table) => onProgress(`Counting in ${table}`)),
        invisible: reader.schema.relations.flatMap(({ name }) => (named.has(name) ? [] : name)),
      });
    }
    return roles;
  } finally {
    await reader.close();
  }
}

/** All that `check` warns of for this role, worded for someone who reads the page and does not run the server. */
function reportedWarnings(view: RoleView, { warnings, advice }: SharedWarnings, policyFile: string): string[] {
  const drift = "The structure differs from the pinned one, so calls are refused.";
  return [
    ...warningsFor(view.role, view.disclosure),
    ...(hasDrifted(view) ? [drift] : []),
    ...warnings.map((text) => text.replaceAll(dirname(policyFile) + sep, "")),
    ...advice.filter((line) => !SQL_TO_PASTE.test(line)).map((line) => line.replace(/:$/, ". `check` prints the SQL.")),
  ];
}
