import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { ConfigError, type ErrorAt, messageOf } from "../errors.ts";
import { didYouMean } from "../nearest-name.ts";
import { checkJwtRoles, type HttpSettings } from "./http-settings.ts";
import { parsePolicyText } from "./policy-text.ts";
import { resolveRoles } from "./resolve-roles.ts";
import { type Role, sharesDatabase } from "./role.ts";

const LARGEST_POLICY_BYTES = 16 * 1024 * 1024;

export interface Policy {
  readonly file: string;
  /** SHA-256 of the text, with line ends normalised. */
  readonly hash: string;
  /** These three may hold `${VARIABLES}`. */
  readonly database: string | undefined;
  readonly pseudonym_key_file: string | undefined;
  readonly audit_key_file: string | undefined;
  readonly schema: string | undefined;
  /** A refusal also sets MCP's `isError`. */
  readonly flagsErrors: boolean;
  readonly blanksAuditedSql: boolean;
  readonly http: HttpSettings | undefined;
  /** The top level comes first, unless the policy holds nothing but roles. */
  readonly roles: readonly Role[];
  readonly errorAt: ErrorAt;
}

export function readPolicy(file: string): Policy {
  return parsePolicy(readPolicyText(file), file);
}

export function readPolicyText(file: string): string {
  let bytes: Buffer;
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > LARGEST_POLICY_BYTES) throw new Error("it is larger than 16 MiB");
    bytes = readFileSync(file);
  } catch (error) {
    throw new ConfigError(`${file}: cannot read the policy: ${messageOf(error)}`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new ConfigError(`${file}: the policy is not UTF-8 text. Save it with the encoding UTF-8.`);
  }
}

export function parsePolicy(savedText: string, file: string): Policy {
  const text = savedText.replace(/\r\n?/g, "\n");
  const { document, errorAt } = parsePolicyText(text, file);
  const { database, pseudonym_key_file, audit_key_file, schema, audit_sql, error_flag, http } = document;
  const roles = resolveRoles(document, errorAt);
  checkJwtRoles(http, Object.keys(document.roles ?? {}), errorAt);
  const hash = createHash("sha256").update(text).digest("hex");
  const switches = { flagsErrors: error_flag ?? false, blanksAuditedSql: audit_sql === "blanked" };
  return { file, hash, database, pseudonym_key_file, audit_key_file, schema, ...switches, http, roles, errorAt };
}

export function usesTopLevelDatabase(role: Role, { schema }: Policy): boolean {
  return sharesDatabase(role, { database: undefined, schema });
}

/** Tells the owner that a caller's role is not in the policy. */
export function noSuchRole({ file, roles }: Policy, wanted: string | undefined): string {
  const names = roles.flatMap(({ name }) => name ?? []);
  const fault =
    wanted === undefined
      ? "the policy holds only roles, so choose one with --role."
      : `there is no role "${wanted}".${didYouMean(wanted, names)}`;
  return `${file}: ${fault} Roles: ${names.join(", ") || "none"}.`;
}
