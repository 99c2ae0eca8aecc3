import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { ConfigError } from "../errors.ts";
import { possibleDialects } from "../gateway/known-engines.ts";
import { toSettings } from "../gateway/settings.ts";
import { subjectName } from "../mcp/http/signed-in.ts";
import { hasExpired, hashOf, readTokens, type StoredToken, tokenFileOf, updateTokens } from "../mcp/http/token-file.ts";
import { noSuchRole, type Policy, readPolicy } from "../policy/policy.ts";
import { rowFiltersOf } from "../policy/role.ts";
import { variablesIn } from "../sql/variables.ts";
import type { SharedOptions } from "./options.ts";
import { finishWritesBeforeStopping } from "./signals.ts";

/** Lets people and secret scanners tell what a stray token is. */
const TOKEN_PREFIX = "pdbmcp_";
const SECONDS_IN: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

export interface TokenOptions extends SharedOptions {
  readonly subject: string;
  readonly expires?: string;
  readonly id?: string;
}

/** What `token list --json` prints for each token. */
export interface ListedToken {
  readonly id: string;
  readonly subject: string;
  readonly role: string | null;
  readonly variables: Readonly<Record<string, string>>;
  readonly created_at: string;
  readonly expires_at: string | null;
  readonly expired: boolean;
}

export async function createToken(options: TokenOptions): Promise<ListedToken & { token: string }> {
  const { subject, role, var: variables } = options;
  if (!subjectName.safeParse(subject).success) {
    throw new ConfigError("--subject takes a name of 1 to 256 characters, on one line.");
  }
  const expires_at = expiryAfter(options.expires);
  const settings = toSettings(options);
  const policy = readPolicy(settings.policyFile);
  const rules = policy.roles.find(({ name }) => name === role);
  if (!rules) throw new ConfigError(noSuchRole(policy, role));
  const dialects = await possibleDialects(policy, settings, rules);
  const readings = dialects.map((dialect) => rowFiltersOf(rules).flatMap((sql) => variablesIn(sql, dialect)));
  checkVariables(readings, options, policy);
  const token = TOKEN_PREFIX + randomBytes(32).toString("hex");
  const stored = { sha256: hashOf(token), subject, role, variables, created_at: new Date().toISOString(), expires_at };
  finishWritesBeforeStopping();
  await updateTokens(tokenFileOf(policy.file), (tokens) => [...tokens, stored]);
  return { ...listed(stored), token };
}

export function listTokens(options: SharedOptions): ListedToken[] {
  return readTokens(tokenFileFor(options)).map(listed);
}

/** Returns how many it revoked. */
export async function revokeTokens({ subject, id, ...options }: TokenOptions): Promise<number> {
  const file = tokenFileFor(options);
  const isMeant = (token: StoredToken): boolean =>
    token.subject === subject && (id === undefined || id === idOf(token));
  const count = readTokens(file).filter(isMeant).length;
  if (count === 0) return 0;
  finishWritesBeforeStopping();
  await updateTokens(file, (tokens) => tokens.filter((token) => !isMeant(token)));
  return count;
}

function listed(token: StoredToken): ListedToken {
  const { subject, role = null, variables = {}, created_at, expires_at = null } = token;
  return { id: idOf(token), subject, role, variables, created_at, expires_at, expired: hasExpired(token) };
}

/** The policy is not read: a revocation must work while it is broken. */
function tokenFileFor(options: SharedOptions): string {
  const { policyFile } = toSettings(options);
  const file = tokenFileOf(policyFile);
  if (!existsSync(file) && !existsSync(policyFile)) throw new ConfigError(`${policyFile}: there is no such policy.`);
  return file;
}

function idOf({ sha256 }: StoredToken): string {
  return sha256.slice(0, 12);
}

function expiryAfter(duration = "never"): string | undefined {
  if (duration === "never") return undefined;
  const [, count, unit = ""] = /^([1-9]\d{0,4})([smhdw])$/.exec(duration) ?? [];
  const seconds = SECONDS_IN[unit];
  if (!seconds) throw new ConfigError("--expires takes a lifetime such as 90s, 15m, 12h, 30d or 4w, or: never.");
  return new Date(Date.now() + Number(count) * seconds * 1000).toISOString();
}

/**
 * An early check, from the policy alone, so that making a token needs no database. The gateway checks every call.
 * `readings` has the filters' variables once for each dialect that the database may have.
 */
function checkVariables(readings: string[][], { var: given = {}, tell }: TokenOptions, { file }: Policy): void {
  // Only what every dialect reads as a variable: SQLite would find one in the PostgreSQL cast `::text`.
  const used = readings.flat().filter((name) => readings.every((names) => names.includes(name)));
  const missing = used.find((name) => !Object.hasOwn(given, name) || given[name] === "");
  if (missing) {
    throw new ConfigError(`${file}: a row filter uses :${missing}, which has no value. Pass --var ${missing}=VALUE.`);
  }
  for (const name of Object.keys(given).filter((name) => !used.includes(name))) {
    tell(`warning: No row filter of this role uses :${name}, so it does not restrict the token.`);
  }
}
