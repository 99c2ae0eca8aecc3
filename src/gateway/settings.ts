import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isDatabaseUrl } from "../address.ts";
import type { Target } from "../engines/engine.ts";
import { descriptorOf } from "../engines/registry.ts";
import { ConfigError, type ErrorAt, messageOf } from "../errors.ts";
import type { Policy } from "../policy/policy.ts";
import { FINGERPRINT, type Role } from "../policy/role.ts";
import { refuseUnset, refuseUnsetInAddress } from "./unset-variables.ts";

/** As a policy names one in `database` and in the names of its key files. */
export const ENVIRONMENT_VARIABLE = /\$\{(\w+)\}/g;
const PASSWORD_IN_URL = /:\/\/[^/?:]*:[^/?@]+@|[?&]password=[^&]/;
/** libpq's `host=… password=…`, or a URL behind `jdbc:`, a quote or a space. */
const CONNECTION_STRING = /(password|pwd)\s*=|:\/\//i;
const SHORTEST_KEY = 32;
const KEY_COMMAND = `node -p "crypto.randomBytes(32).toString('hex')"`;
const HOW_TO_MAKE_A_KEY = `Make one with: ${KEY_COMMAND}. Put it in MCP_PSEUDONYM_KEY, or in a file that the policy's pseudonym_key_file names.`;
const KEY_SETTINGS = ["pseudonym_key_file", "audit_key_file"] as const;

/** Each option beats its environment variable, which beats the policy. Paths start at the working folder. */
export interface GatewayOptions {
  readonly policy?: string;
  /** Stands in for the top level's `database`. A role that has its own keeps it. */
  readonly db?: string;
  /** A shell command that prints the database's password. It is run for each new connection. */
  readonly passwordCommand?: string;
  readonly maxRows?: number | string;
  readonly fingerprint?: string;
  /** A file, or `off`. */
  readonly audit?: string;
  /** Defaults to the process's. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Takes messages for the owner, which may name files and hidden tables. */
  readonly log?: (message: string) => void;
}

/** The options and the environment, merged and checked. */
export interface Settings {
  readonly policyFile: string;
  readonly database: string | undefined;
  readonly passwordCommand: string | undefined;
  readonly maxRows: number | undefined;
  readonly fingerprint: string | undefined;
  /** Undefined when the log is off. */
  readonly auditFile: string | undefined;
  readonly env: Readonly<Record<string, string | undefined>>;
}

export function toSettings({ env = process.env, ...options }: GatewayOptions): Settings {
  const policy = options.policy ?? env.MCP_POLICY_PATH;
  if (!policy) {
    throw new ConfigError("No policy, no data. Pass --policy FILE, or draft one with: private-db-mcp init --db FILE");
  }
  refuseUnsetInAddress("--policy (MCP_POLICY_PATH)", policy);
  const maxRows = options.maxRows ?? (env.MCP_MAX_ROWS || undefined);
  refuseUnset("--max-rows (MCP_MAX_ROWS)", maxRows?.toString());
  if (maxRows !== undefined && !/^[1-9]\d{0,14}$/.test(String(maxRows))) {
    throw new ConfigError("--max-rows (MCP_MAX_ROWS) must be a whole number above zero.");
  }
  const fingerprint = options.fingerprint ?? (env.MCP_EXPECTED_FINGERPRINT || undefined);
  refuseUnset("--fingerprint (MCP_EXPECTED_FINGERPRINT)", fingerprint);
  if (fingerprint !== undefined && !FINGERPRINT.test(fingerprint)) {
    throw new ConfigError("--fingerprint (MCP_EXPECTED_FINGERPRINT) must be 64 hex digits. `check` prints it.");
  }
  const database = options.db || env.MCP_DB_PATH;
  refuseUnsetInAddress("--db (MCP_DB_PATH)", database);
  const audit = options.audit || env.MCP_AUDIT_PATH || resolve(dirname(policy), "audit.log");
  refuseUnsetInAddress("--audit (MCP_AUDIT_PATH)", audit);
  return {
    policyFile: resolve(policy),
    database: database ? locate(database, ".") : undefined,
    passwordCommand: options.passwordCommand || undefined,
    maxRows: maxRows === undefined ? undefined : Number(maxRows),
    fingerprint: fingerprint?.toLowerCase(),
    auditFile: audit === "off" ? undefined : resolve(audit),
    env,
  };
}

/** A URL, or an absolute path. `--db` stands in for the top level's only: it must not hand a role another's rows. */
export function databaseOf(policy: Policy, settings: Settings, role: Role): string {
  if (role.database === undefined && settings.database) return settings.database;
  const { database, errorAt } = role.database === undefined ? policy : role;
  if (database) return locate(expanded(database, "database", errorAt, settings), dirname(policy.file));
  const choice = policy.roles.some((each) => each.database) ? " Or choose a role that has one, with --role." : "";
  throw new ConfigError(`No database. Pass --db PATH_OR_URL, or set \`database\` in the policy.${choice}`);
}

/** The role's database, and how to open it. Throws a `ConfigError` if that cannot be told. */
export function targetOf(policy: Policy, settings: Settings, role: Role): Target {
  const target = targetAt(databaseOf(policy, settings, role), settings);
  if (isDatabaseUrl(target.address)) return { ...target, schema: role.schema };
  // A file has no schemas and no password. Its engine refuses either, unless it was meant for another role's server.
  const inheritsSchema = role.database !== undefined && role.schema === (role.parent ?? policy).schema;
  const isCommandUsed = target.passwordCommand !== undefined && mayNameServer(policy, settings);
  return {
    address: target.address,
    passwordCommand: isCommandUsed ? undefined : target.passwordCommand,
    schema: inheritsSchema ? undefined : role.schema,
  };
}

/** A database whose variable is not set here may be one. */
function mayNameServer(policy: Policy, settings: Settings): boolean {
  return policy.roles.some((role) => {
    try {
      return isDatabaseUrl(databaseOf(policy, settings, role));
    } catch {
      return (role.database ?? policy.database) !== undefined;
    }
  });
}

/** For a database that has no policy yet. */
export function targetAt(address: string, settings: Settings): Target {
  refuseUnsetSignIn(address, settings);
  return { address, passwordCommand: settings.passwordCommand };
}

/** Looks at the variables that the database's driver will read. */
function refuseUnsetSignIn(address: string, { env, passwordCommand }: Settings): void {
  const signIn = descriptorOf(address).signIn?.(address);
  const hasPassword = passwordCommand !== undefined || PASSWORD_IN_URL.test(address);
  for (const name of Object.keys(env).filter((name) => signIn?.environment.test(name))) {
    if (name !== signIn?.passwordVariable || !hasPassword) refuseUnset(name, env[name]);
  }
}

export function pseudonymKeyOf(policy: Policy, settings: Settings): string {
  refuseUnset("MCP_PSEUDONYM_KEY", settings.env.MCP_PSEUDONYM_KEY);
  const key = settings.env.MCP_PSEUDONYM_KEY || readPseudonymKey(policy, settings);
  if (key !== undefined && key.length >= SHORTEST_KEY) return key;
  const fault = key === undefined ? "there is no pseudonym key" : `the key is shorter than ${SHORTEST_KEY} characters`;
  throw new ConfigError(`${policy.file}: the policy uses pseudonyms, but ${fault}. ${HOW_TO_MAKE_A_KEY}`);
}

function readPseudonymKey(policy: Policy, settings: Settings): string | undefined {
  const file = keyFileOf(policy, "pseudonym_key_file", settings);
  try {
    return file && readKeyFile(file);
  } catch (error) {
    throw policy.errorAt(["pseudonym_key_file"], `cannot read the key: ${messageOf(error)}. ${HOW_TO_MAKE_A_KEY}`);
  }
}

/** Undefined if the policy does not chain the log. Throws a `ConfigError` if it does, and the key cannot be had. */
export function auditKeyOf(policy: Policy, settings: Settings): string | undefined {
  const file = keyFileOf(policy, "audit_key_file", settings);
  const advice = `Restore the key or, for a new log, put one there that you make with: ${KEY_COMMAND}`;
  return file && readAuditKey(file, (cause) => policy.errorAt(["audit_key_file"], `${cause} ${advice}`));
}

export function readAuditKey(file: string, errorOf: (cause: string) => ConfigError): string {
  let key: string;
  try {
    key = readKeyFile(file);
  } catch (error) {
    throw errorOf(`cannot read the audit key: ${messageOf(error)}.`);
  }
  if (key.length < SHORTEST_KEY) throw errorOf(`the audit key is shorter than ${SHORTEST_KEY} characters.`);
  return key;
}

/** Those that the policy names, as far as the environment tells. */
export function keyFilesOf(policy: Policy, settings: Settings): string[] {
  return KEY_SETTINGS.flatMap((setting) => {
    try {
      return keyFileOf(policy, setting, settings) ?? [];
    } catch {
      return [];
    }
  });
}

function keyFileOf(policy: Policy, setting: (typeof KEY_SETTINGS)[number], settings: Settings): string | undefined {
  const written = policy[setting];
  return written && resolve(dirname(policy.file), expanded(written, setting, policy.errorAt, settings));
}

function readKeyFile(file: string): string {
  return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)).trim();
}

function expanded(written: string, key: string, errorAt: ErrorAt, { env }: Settings): string {
  return written.replace(ENVIRONMENT_VARIABLE, (_, name: string) => {
    const value = env[name];
    if (!value) throw errorAt([key], `the environment variable ${name} is not set.`);
    if (isDatabaseUrl(value)) refuseUnsetInAddress(name, value);
    else refuseUnset(name, value);
    return value;
  });
}

function locate(database: string, folder: string): string {
  if (isDatabaseUrl(database)) return database;
  const file = resolve(folder, database);
  // The message for a missing file would quote the password.
  if (CONNECTION_STRING.test(database) && !existsSync(file)) {
    throw new ConfigError(
      "The database is neither a file nor a URL. Write postgres://USER@HOST/NAME, with nothing before it, or the same with mysql:// or trino://.",
    );
  }
  return file;
}
