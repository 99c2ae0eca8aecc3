import type { HttpSettings } from "../../policy/http-settings.ts";
import type { Policy } from "../../policy/policy.ts";

/** What `diff` compares of the keys that are no role's. None is a secret. */
export interface SettingsResult {
  readonly http?: HttpSettings;
  readonly error_flag: boolean;
  readonly pseudonym_key_file?: string;
  readonly audit_key_file?: string;
  readonly audit_sql: "verbatim" | "blanked";
}

export function describeSettings(policy: Policy): SettingsResult {
  const { http, pseudonym_key_file, audit_key_file, blanksAuditedSql, flagsErrors } = policy;
  const audit_sql = blanksAuditedSql ? "blanked" : "verbatim";
  return { http, error_flag: flagsErrors, pseudonym_key_file, audit_key_file, audit_sql };
}
