import { existsSync, writeFileSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import type { Warning } from "../../disclosure/warning.ts";
import { ConfigError } from "../../errors.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import type { Target } from "../../gateway/known-engines.ts";
import { toSettings } from "../../gateway/settings.ts";
import { byDatabase } from "../../gateway/targets.ts";
import { LogReader } from "../audit/log-reader.ts";
import { diffSince } from "../diff/diff.ts";
import type { OnProgress, SharedOptions } from "../options.ts";
import { keyWarningsFor } from "../shared-warnings.ts";
import { UnmaskedReader } from "../unmasked-reader.ts";
import { withViews } from "../with-gateway.ts";
import { withoutSummaries } from "../without-summaries.ts";
import { writing } from "../write-file.ts";
import { readActivity } from "./activity.ts";
import { comparisonOf } from "./comparison.ts";
import { databaseNames } from "./database-names.ts";
import { type Matrix, matrixOf } from "./matrix.ts";
import { pageOf } from "./page.ts";
import type { RoleReview } from "./role-review.ts";
import { Scrubber } from "./scrubber.ts";
import { findSuspicions } from "./sensitivity.ts";
import { findSinglingOut } from "./singling-out.ts";

export interface ReportOptions extends SharedOptions {
  readonly out: string;
  /** An older policy, or saved `check --json`. */
  readonly compare?: string;
}

/** What the gateway knows of one database. */
interface Served {
  readonly target: Target;
  readonly views: readonly RoleView[];
  readonly advice: readonly Warning[];
  readonly keyWarnings: readonly string[];
}

/** Returns the page's absolute path. */
export async function writeReport(options: ReportOptions, onProgress: OnProgress): Promise<string> {
  const out = resolve(options.out);
  // A mistyped --out must not overwrite the database, the policy, the key or the log.
  if (!/\.html?$/i.test(out) && existsSync(out)) {
    throw new ConfigError(`${out} exists and is no .html file, so it is kept. Choose another with --out.`);
  }
  const { auditFile } = toSettings(options);
  // The log is only read, so it may be a rotated or read-only one.
  const unlogged = { ...options, audit: "off" };
  const { policy, views, databases } = await withViews(unlogged, async (gateway, views) => {
    const policy = await gateway.owner.policy();
    const databases: Served[] = [];
    for (const group of byDatabase(views)) {
      const advice = await gateway.owner.adviceOn(group);
      const keyWarnings = (await keyWarningsFor(gateway, group)).map((text) =>
        text.replaceAll(dirname(policy.file) + sep, ""),
      );
      databases.push({ target: group[0].target, views: group, advice, keyWarnings });
    }
    return { policy, views, databases };
  });
  const { compare } = options;
  // Before the slow work, so that a mistyped file is found at once.
  const diff = compare === undefined ? undefined : await diffSince(compare, options, policy, views);

  const names = databaseNames(
    databases.map(({ target }) => target),
    policy.file,
  );
  const matrices: Matrix[] = [];
  for (const [at, database] of databases.entries()) {
    matrices.push(await reviewDatabase(database, databases.length > 1 ? names[at] : undefined, onProgress));
  }
  const roles = matrices.flatMap(({ roles }) => roles);
  roles.sort((left, right) => views.indexOf(left.view) - views.indexOf(right.view));

  // Any scrubber will do for a role that the policy no longer has: each blanks all that it does not know.
  const scrubberOf = (role: string | undefined): Scrubber =>
    (roles.find(({ view }) => view.role.name === role) ?? (roles[0] as RoleReview)).database.scrubber;
  // A log that the owner names must exist. The one beside the policy is missing until a server has run.
  const log = auditFile && (options.audit || existsSync(auditFile)) ? new LogReader(auditFile) : undefined;
  const activity = log && (await readActivity(log, options.role, matrices, scrubberOf, onProgress));
  const database = names.length > 1 ? `${names.length} databases` : names.join();
  const comparison = diff && comparisonOf(compare as string, diff, scrubberOf);
  const isPartial = options.role !== undefined && policy.roles.length > 1;
  const page = pageOf({ policy, database, roles, isPartial, matrices, comparison, activity });
  writing(out, "write the report", () => writeFileSync(out, page));
  return out;
}

async function reviewDatabase(
  { target, views, advice, keyWarnings }: Served,
  name: string | undefined,
  onProgress: OnProgress,
): Promise<Matrix> {
  const reader = await UnmaskedReader.open(target);
  try {
    const { schema, dialect } = reader;
    // First, while the reader still sees the values as they are stored.
    const suspicions = await findSuspicions(reader, views, onProgress);
    const database = { name, schema, scrubber: new Scrubber(schema, views, dialect), suspicions, advice, keyWarnings };
    const roles: RoleReview[] = [];
    for (const view of views) {
      // A summary's rows are groups, and none of them is a person.
      const ofTables = { ...view, disclosure: withoutSummaries(view.disclosure, view.dialect) };
      const people = await findSinglingOut(ofTables, reader, (table) => onProgress(`Counting in ${table}`));
      roles.push({ view, database, people });
    }
    return matrixOf(database, roles);
  } finally {
    await reader.close();
  }
}
