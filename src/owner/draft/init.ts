import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { printChanges, printDraft, printOutcome } from "../../cli/commands/init/output.ts";
import type { SharedOptions } from "../../cli/options.ts";
import { Progress, printJson, tell } from "../../cli/terminal.ts";
import { ConfigError, messageOf } from "../../errors.ts";
import { hasDrifted } from "../../gateway/pin.ts";
import { RawReader } from "../../gateway/raw-reader.ts";
import { databaseOf, type Settings, toSettings } from "../../gateway/settings.ts";
import { type Policy, parsePolicy, readPolicyText } from "../../policy/policy.ts";
import { PolicyEditor } from "../policy-edit/policy-editor.ts";
import { replacePolicy } from "../policy-edit/replace-policy.ts";
import { finishWritesBeforeStopping } from "../signals.ts";
import { withGateway } from "../with-gateway.ts";
import { judgeTables } from "./judge/judge-tables.ts";
import { settle } from "./judge/settle.ts";
import type { TableVerdict } from "./judge/verdict.ts";
import { databaseName } from "./render/database-name.ts";
import { draftText } from "./render/draft-text.ts";
import { readSeen } from "./render/seen-list.ts";
import { type Step, stepsFor } from "./step.ts";
import { rulesOf } from "./update/add-new.ts";
import { updatePolicy } from "./update/update.ts";

const KEY_FILE = "pseudonym.key";
const KEY_BYTES = 32;

interface InitOptions extends SharedOptions {
  readonly out?: string;
  readonly update?: boolean;
  readonly json?: boolean;
}

export async function runInit(options: InitOptions): Promise<void> {
  const file = options.out || options.policy || process.env.MCP_POLICY_PATH || "policy.yaml";
  const settings = toSettings({ ...options, policy: file });
  const printSteps = (steps: readonly Step[]): void => printJson({ policy: settings.policyFile, steps });
  if (!options.update) {
    const steps = await draft(settings);
    return options.json ? printSteps(steps) : printDraft(file, steps);
  }
  const { steps, unjudged } = await update(settings);
  if (options.json) printSteps(steps);
  else printChanges(steps);
  // The owner's own SQL may name what the migration took, and only they can mend that.
  const views = await withGateway({ ...options, policy: file, audit: "off" }, "every role", (gateway) =>
    gateway.views(),
  );
  const drifted = views.filter(hasDrifted).map(({ role }) => role.name);
  if (!options.json) printOutcome(file, { hasChanges: steps.length > 0, drifted, unjudged });
}

async function draft({ policyFile, database }: Settings): Promise<Step[]> {
  if (!database) throw new ConfigError("No database. Pass --db PATH_OR_URL.");
  if (existsSync(policyFile)) {
    throw new ConfigError(`${policyFile} exists, and init never overwrites. Use init --update, or another --out.`);
  }
  const folder = dirname(policyFile);
  const { written, hadPassword } = databaseName(database, folder);
  const { tables } = await judge(database);
  settle(tables);
  if (tables.every(({ leftOut }) => leftOut)) {
    const reasons = tables.slice(0, 5).map(({ relation, leftOut }) => ` ${relation.name}: ${leftOut}.`);
    throw new ConfigError(`The database has no table that a draft would list.${reasons.join("")}`);
  }
  const head = [
    { key: "version", value: 1 },
    { key: "database", value: written },
    { key: "pseudonym_key_file", value: KEY_FILE, comment: "a secret: keep it out of version control" },
  ];
  finishWritesBeforeStopping();
  makeKey(folder);
  create(policyFile, draftText(tables, head, /\.json$/i.test(policyFile)));
  if (hadPassword) tell("The policy names the database without its password. Put that in PGPASSWORD or ~/.pgpass.");
  return tables.flatMap((table) => stepsFor(table));
}

async function update(settings: Settings): Promise<{ steps: Step[]; unjudged: string[] }> {
  const file = settings.policyFile;
  const before = readPolicyText(file);
  const policy = parsePolicy(before, file);
  if (policy.roles.some(({ grant }) => grant.form === "open")) {
    throw new ConfigError(`${file} is in the open form, which lists no tables to update. Draft a new one with --out.`);
  }
  const { reader, tables } = await judge(databaseOf(policy, settings));
  const { text, steps } = updatePolicy(before, policy, reader, tables);
  const editor = new PolicyEditor(text, policy.errorAt);
  finishWritesBeforeStopping();
  if (!hasKey(policy, settings) && steps.some(({ shows }) => shows === "pseudonym")) {
    makeKey(dirname(file));
    editor.add([], { key: "pseudonym_key_file", value: KEY_FILE });
  }
  replacePolicy(file, before, editor.toString());
  return { steps, unjudged: readSeen(before, file) ? [] : whollyPublic(policy) };
}

function whollyPublic({ roles }: Policy): string[] {
  const rules = roles.flatMap((role) => Object.entries(rulesOf(role)));
  return [...new Set(rules.flatMap(([table, { public_columns }]) => (public_columns === "all" ? table : [])))];
}

/** A policy that has pseudonyms already has its key somewhere, and a second key would change them all. */
function hasKey({ document, roles }: Policy, { env }: Settings): boolean {
  const masks = roles.flatMap((role) => Object.values(rulesOf(role))).flatMap(({ masks = {} }) => Object.values(masks));
  return Boolean(document.pseudonym_key_file || env.MCP_PSEUDONYM_KEY) || masks.includes("pseudonym");
}

async function judge(database: string): Promise<{ reader: RawReader; tables: TableVerdict[] }> {
  const reader = await RawReader.open(database);
  const progress = new Progress();
  try {
    return { reader, tables: await judgeTables(reader, (step) => progress.update(step)) };
  } finally {
    progress.end();
    await reader.close();
  }
}

/** A key that is there already stays: another policy's pseudonyms may rest on it. */
function makeKey(folder: string): void {
  const file = join(folder, KEY_FILE);
  if (!existsSync(file)) create(file, `${randomBytes(KEY_BYTES).toString("hex")}\n`, 0o600);
}

function create(file: string, text: string, mode?: number): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: "wx", mode });
  } catch (error) {
    throw new ConfigError(`${file}: cannot write it: ${messageOf(error)}`);
  }
}
