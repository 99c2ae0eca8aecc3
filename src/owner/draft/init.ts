import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ConfigError } from "../../errors.ts";
import { signInOf, type Target } from "../../gateway/known-engines.ts";
import { hasDrifted } from "../../gateway/pin.ts";
import { type Settings, targetAt, targetOf, toSettings } from "../../gateway/settings.ts";
import { type Policy, parsePolicy, readPolicyText } from "../../policy/policy.ts";
import { hasPseudonyms } from "../../policy/role.ts";
import type { OnProgress, SharedOptions } from "../options.ts";
import { PolicyEditor } from "../policy-edit/policy-editor.ts";
import { replacePolicy } from "../policy-edit/replace-policy.ts";
import { UnmaskedReader } from "../unmasked-reader.ts";
import { withViews } from "../with-gateway.ts";
import { writing } from "../write-file.ts";
import { judgeTables } from "./judge/judge-tables.ts";
import { settle } from "./judge/settle.ts";
import type { TableVerdict } from "./judge/verdict.ts";
import { databaseName } from "./render/database-name.ts";
import { draftText } from "./render/draft-text.ts";
import { readSeen } from "./render/seen-list.ts";
import { type Step, stepsFor } from "./step.ts";
import { updatePolicy } from "./update/update.ts";

const KEY_FILE = "pseudonym.key";
const KEY_BYTES = 32;

export interface Update {
  readonly steps: readonly Step[];
  /** Tables under `public_columns: all`, if the policy has no record that tells a new column from an old one. */
  readonly unjudged: readonly string[];
}

export async function draft(
  options: SharedOptions,
  onProgress: OnProgress,
): Promise<{ steps: Step[]; warning?: string }> {
  const settings = toSettings(options);
  const { policyFile, database } = settings;
  if (!database) throw new ConfigError("No database. Pass --db PATH_OR_URL.");
  if (existsSync(policyFile)) {
    throw new ConfigError(`${policyFile} exists, and init never overwrites. Use init --update, or another --out.`);
  }
  const folder = dirname(policyFile);
  const { written, hadPassword } = databaseName(database, folder);
  const target = await withUsualSchema(targetAt(database, settings));
  const { tables } = await judge(target, onProgress);
  settle(tables);
  if (tables.every(({ leftOut }) => leftOut)) {
    const reasons = tables.slice(0, 5).map(({ relation, leftOut }) => ` ${relation.name}: ${leftOut}.`);
    throw new ConfigError(`The database has no table that a draft would list.${reasons.join("")}`);
  }
  const head = [
    { key: "version", value: 1 },
    { key: "database", value: written },
    ...(target.schema ? [{ key: "schema", value: target.schema, comment: "what a bare table name means" }] : []),
    { key: "pseudonym_key_file", value: KEY_FILE, comment: "a secret: keep it out of version control" },
    { key: "error_flag", value: true, comment: "a refusal also sets MCP's isError" },
  ];
  makeKey(folder);
  create(policyFile, draftText(tables, head, /\.json$/i.test(policyFile)));
  const signIn = hadPassword && signInOf(database);
  const steps = tables.flatMap((table) => stepsFor(table));
  if (!signIn) return { steps };
  const places = `${signIn.passwordVariable} or ${signIn.passwordFile}`;
  return { steps, warning: `The policy names the database without its password. Put that in ${places}.` };
}

export async function update(options: SharedOptions, onProgress: OnProgress): Promise<Update> {
  const settings = toSettings(options);
  const file = settings.policyFile;
  const before = readPolicyText(file);
  const policy = parsePolicy(before, file);
  if (policy.roles.some(({ openForm }) => openForm)) {
    throw new ConfigError(`${file} is in the open form, which lists no tables to update. Draft a new one with --out.`);
  }
  const { reader, tables } = await judge(targetOf(policy, settings), onProgress);
  const { text, steps } = updatePolicy(before, policy, reader, tables);
  const editor = new PolicyEditor(text, policy.errorAt);
  if (!hasKey(policy, settings) && steps.some(({ shows }) => shows === "pseudonym")) {
    makeKey(dirname(file));
    editor.add([], { key: "pseudonym_key_file", value: KEY_FILE });
  }
  replacePolicy(file, before, editor.toString());
  return { steps, unjudged: readSeen(before, file) ? [] : whollyPublic(policy) };
}

/** Throws if the owner's own SQL names a table or column that is gone: only they can mend that. */
export function driftedRoles(options: SharedOptions): Promise<(string | undefined)[]> {
  return withViews({ ...options, role: undefined, audit: "off" }, async (_, views) =>
    views.filter(hasDrifted).map(({ role }) => role.name),
  );
}

function whollyPublic({ roles }: Policy): string[] {
  const rules = roles.flatMap((role) => Object.entries(role.tables));
  return [...new Set(rules.flatMap(([table, { public_columns }]) => (public_columns === "all" ? table : [])))];
}

/** A policy that has pseudonyms already has its key somewhere, and a second key would change them all. */
function hasKey({ pseudonym_key_file, roles }: Policy, { env }: Settings): boolean {
  return Boolean(pseudonym_key_file || env.MCP_PSEUDONYM_KEY) || roles.some(hasPseudonyms);
}

/** So that a bare name in the draft means what it means to the owner's application. */
async function withUsualSchema(target: Target): Promise<Target> {
  const reader = await UnmaskedReader.open(target);
  await reader.close();
  return { ...target, schema: reader.schema.usualSchema };
}

async function judge(
  target: Target,
  onProgress: OnProgress,
): Promise<{ reader: UnmaskedReader; tables: TableVerdict[] }> {
  const reader = await UnmaskedReader.open(target);
  return { reader, tables: await judgeTables(reader, onProgress).finally(() => reader.close()) };
}

/** A key that is there already stays: another policy's pseudonyms may depend on it. */
function makeKey(folder: string): void {
  const file = join(folder, KEY_FILE);
  if (!existsSync(file)) create(file, `${randomBytes(KEY_BYTES).toString("hex")}\n`, 0o600);
}

function create(file: string, text: string, mode?: number): void {
  writing(file, "write it", () => {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: "wx", mode });
  });
}
