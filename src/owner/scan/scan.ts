import { ConfigError } from "../../errors.ts";
import { byDatabase, databaseLabel } from "../../gateway/targets.ts";
import { type CheckOptions, checkWithViews } from "../check/check.ts";
import type { Lost } from "../check/lost-by-migration.ts";
import type { OnProgress } from "../options.ts";
import { Accepted, nameOfFinding, nameOfGap } from "./accept.ts";
import { type Amount, Coverage, type Gap } from "./coverage.ts";
import { type Finding, findingsOf } from "./findings.ts";
import type { RoleName } from "./plan.ts";
import { scanDatabase } from "./scan-database.ts";
import { MOST_VALUES, ValueIndex } from "./value-index.ts";

export interface ScanOptions extends CheckOptions {
  readonly scan?: boolean;
  readonly accept?: readonly string[];
}

/** `id` is what `--accept` takes. */
export type Acceptable<Item> = Item & { readonly id: string; readonly accepted: boolean };

export interface DatabaseScan {
  /** Without its password. */
  readonly database: string;
  readonly roles: readonly RoleName[];
  readonly findings: readonly Acceptable<Finding>[];
  readonly read: Amount;
  readonly unread: readonly Acceptable<Gap>[];
  readonly notes: readonly Gap[];
}

/** What `check --scan --json` prints. */
export interface ScanResult {
  /** Apart from what is accepted, nothing was found and nothing left unread. */
  readonly clean: boolean;
  readonly drifted: boolean;
  readonly drifted_roles: readonly RoleName[];
  /** While there is any, nothing is scanned. */
  readonly lost: readonly Lost[];
  readonly databases: readonly DatabaseScan[];
  readonly unused_accepts: readonly string[];
}

export async function scan(
  options: ScanOptions,
  onProgress: OnProgress,
  mostValues = MOST_VALUES,
): Promise<ScanResult> {
  refuseCombinations(options);
  const accepted = new Accepted(options.accept ?? []);
  const { result, views } = await checkWithViews(options, onProgress);
  const { drifted, lost, roles } = result;
  const drift = { drifted, drifted_roles: roles.flatMap(({ role, drifted }) => (drifted ? [role] : [])), lost };
  if (lost.length > 0) return { clean: false, ...drift, databases: [], unused_accepts: [] };

  const index = new ValueIndex(mostValues);
  const databases: DatabaseScan[] = [];
  for (const group of byDatabase(views)) {
    const coverage = new Coverage();
    const findings = findingsOf(await scanDatabase(group, { index, coverage, onProgress }));
    const marked = <Item>(item: Item, id: string, isGap: boolean): Acceptable<Item> => ({
      ...item,
      id,
      accepted: accepted.has(id, isGap),
    });
    databases.push({
      database: databaseLabel(group[0].target),
      roles: group.map(({ role }) => role.name ?? null),
      findings: findings.map((finding) => marked(finding, nameOfFinding(finding), false)),
      read: coverage.amount(),
      unread: coverage.gaps().map((gap) => marked(gap, nameOfGap(gap), true)),
      notes: coverage.notes(),
    });
  }
  const clean = databases.every(({ findings, unread }) => [...findings, ...unread].every((each) => each.accepted));
  return { clean, ...drift, databases, unused_accepts: accepted.unused };
}

function refuseCombinations({ scan, pin, risky }: ScanOptions): void {
  if (!scan) throw new ConfigError("--accept is for the findings of --scan. Add that.");
  if (pin) throw new ConfigError("--scan writes nothing, so it does not go with --pin. Scan first, and then pin.");
  if (risky) throw new ConfigError("--scan and --risky are two reviews. Run one after the other.");
}
