import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { ConfigError, messageOf } from "../errors.ts";
import type { Limits, NamedQuery, PolicyDocument, TableRule, WrittenRole } from "./document.ts";
import { checkJwtRoles } from "./http-settings.ts";
import { DEFAULT_LIMITS } from "./limits.ts";
import { didYouMean } from "./nearest-name.ts";
import { type ErrorAt, parsePolicyText } from "./policy-text.ts";
import { toolNameFault } from "./tool-names.ts";

const LARGEST_POLICY_BYTES = 16 * 1024 * 1024;
const OPEN_FORM_MAX_ROWS = 500;
const OPEN_FORM_KEYS = ["allowed_statements", "masked_columns", "max_rows"] as const;

export type Grant =
  | { readonly form: "listed"; readonly tables: Readonly<Record<string, TableRule>> }
  | { readonly form: "open"; readonly maskedColumns: Readonly<Record<string, readonly string[]>> };

/** The rules for one audience, with defaults filled in. */
export interface Role {
  /** Undefined for the policy's top level. */
  readonly name: string | undefined;
  readonly grant: Grant;
  readonly deniedTables: readonly string[];
  readonly onMaskedUse: "warn" | "refuse";
  readonly limits: Limits;
  readonly queries: Readonly<Record<string, NamedQuery>>;
  readonly functions: readonly string[];
  readonly fingerprint: string | undefined;
  /** Takes a path inside this role. */
  readonly errorAt: ErrorAt;
}

export interface Policy {
  readonly file: string;
  /** SHA-256 of the text, with line ends normalised. */
  readonly hash: string;
  readonly document: PolicyDocument;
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
  const grant = topLevelGrant(document, errorAt);
  checkJwtRoles(document.http, Object.keys(document.roles ?? {}), errorAt);
  const maxRows = grant?.form === "open" ? (document.max_rows ?? OPEN_FORM_MAX_ROWS) : DEFAULT_LIMITS.max_rows;
  const limits = { ...DEFAULT_LIMITS, max_rows: maxRows, ...document.limits };

  const toRole = (name: string | undefined, written: Partial<WrittenRole>, roleGrant: Grant): Role => ({
    name,
    grant: roleGrant,
    deniedTables: written.denied_tables ?? [],
    onMaskedUse: written.on_masked_use ?? (roleGrant.form === "open" ? "refuse" : "warn"),
    limits: { ...limits, ...written.limits },
    queries: written.queries ?? {},
    functions: written.functions ?? [],
    fingerprint: written.fingerprint?.toLowerCase(),
    errorAt: name === undefined ? errorAt : (path, cause) => errorAt(["roles", name, ...path], cause),
  });
  const roles = Object.entries(document.roles ?? {}).map(([name, written]) =>
    toRole(name, written, { form: "listed", tables: written.tables }),
  );
  if (grant) roles.unshift(toRole(undefined, document, grant));
  for (const role of roles) {
    for (const name of Object.keys(role.queries)) {
      const fault = toolNameFault(name);
      if (fault) throw role.errorAt(["queries", name], fault);
    }
  }
  return { file, hash: createHash("sha256").update(text).digest("hex"), document, roles, errorAt };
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

/** The open form shows everything, so a policy becomes one only by saying so, never by leaving something out. */
function topLevelGrant(document: PolicyDocument, errorAt: ErrorAt): Grant | undefined {
  const { tables, roles } = document;
  const empty = "the policy is empty. List what the assistant may see under `tables`.";
  if (tables || roles) {
    const stray = OPEN_FORM_KEYS.find((key) => key in document);
    if (stray) {
      throw errorAt([stray], "belongs to the open form, which has no `tables` or `roles`. Use `masks` and `limits`.");
    }
    if (Object.keys({ ...tables, ...roles }).length === 0) throw errorAt([], empty);
    if (tables) return { form: "listed", tables };
    const unused = (["denied_tables", "on_masked_use", "queries", "functions", "fingerprint"] as const).find(
      (key) => key in document,
    );
    if (unused) throw errorAt([unused], "roles do not inherit this, and the top level has no `tables`. Move it.");
    return undefined;
  }

  const statements = document.allowed_statements;
  if (!statements && !document.denied_tables && !document.masked_columns) throw errorAt([], empty);
  if (statements && (statements.length === 0 || statements.some((kind) => kind.toUpperCase() !== "SELECT"))) {
    throw errorAt(["allowed_statements"], "must be [SELECT]: the server never writes.");
  }
  if (document.max_rows !== undefined && document.limits?.max_rows !== undefined) {
    throw errorAt(["max_rows"], "is also set under `limits`. Keep one of the two.");
  }
  return { form: "open", maskedColumns: document.masked_columns ?? {} };
}
