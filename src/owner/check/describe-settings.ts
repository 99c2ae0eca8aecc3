import type { JwtSettings } from "../../policy/http-settings.ts";
import type { Policy } from "../../policy/policy.ts";

/** What `diff` compares of the keys that are no role's. None is a secret. */
export interface SettingsResult {
  readonly jwt?: JwtSettings;
  readonly pseudonym_key_file?: string;
  readonly audit_key_file?: string;
  readonly audit_sql: "verbatim" | "blanked";
}

export function describeSettings({
  http,
  pseudonym_key_file,
  audit_key_file,
  blanksAuditedSql,
}: Policy): SettingsResult {
  return { jwt: http?.jwt, pseudonym_key_file, audit_key_file, audit_sql: blanksAuditedSql ? "blanked" : "verbatim" };
}
