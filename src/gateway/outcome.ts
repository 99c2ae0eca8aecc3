import { ConfigError, Refusal } from "../errors.ts";
import { shorten } from "../guard/row-collector.ts";
import type { Policy } from "../policy/policy.ts";
import type { AuditEntry } from "./audit/log.ts";
import type { Enforcer } from "./enforcer.ts";
import type { AuditFacts, Caller, Reply } from "./operation.ts";
import { LONGEST_QUERY } from "./operations/query.ts";

// How a finished call is told to its caller and to the audit log.

const LONGEST_MESSAGE_BYTES = 300;
const LONGEST_HINT_BYTES = 550;

/** Only a `Refusal` was worded for the caller. Any other error's text goes to the owner alone. */
export function toRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof ConfigError) {
    return new Refusal("POLICY_MISMATCH", "The owner's policy cannot be applied to the database as it is now.", {
      hint: "Ask the owner to mend the policy. The server's log says where.",
      forOwner: error.message,
    });
  }
  return new Refusal("INTERNAL_ERROR", "The server failed on this call.", {
    hint: "Try again. The owner will find the cause in the server's log.",
    forOwner: error instanceof Error ? error.stack : String(error),
  });
}

export function failure({ code, message, details: { hint } }: Refusal): Reply<never> {
  const error = { code, message: shorten(message, LONGEST_MESSAGE_BYTES) };
  return { ok: false, data: null, error: hint ? { ...error, hint: shorten(hint, LONGEST_HINT_BYTES) } : error };
}

/** `enforcer` is that of the caller's database, whose dialect tells where a literal ends. Without it no SQL is safe. */
export function auditEntry(
  { tool, role, subject }: Caller & { readonly tool: string },
  facts: AuditFacts,
  refusal: Refusal | undefined,
  milliseconds: number,
  policy: Policy,
  enforcer: Enforcer | undefined,
): Omit<AuditEntry, "timestamp"> {
  const blanks = policy.blanksAuditedSql;
  let sql = facts.sql?.slice(0, LONGEST_QUERY);
  if (blanks && sql) sql = enforcer?.blankLiterals(sql) ?? "?";
  // The engine's complaint may quote one of the literals.
  const reason = blanks && refusal?.code === "QUERY_FAILED" ? "The query failed." : refusal?.message;
  return {
    tool,
    decision: !refusal ? "allowed" : refusal.code === "QUERY_REJECTED" ? "denied" : "error",
    sql,
    reason: refusal?.details.reason ?? (reason && shorten(reason, LONGEST_MESSAGE_BYTES)),
    code: refusal?.code,
    row_count: refusal ? undefined : facts.row_count,
    tables: facts.tables ?? refusal?.details.tables,
    // Empty for SQL that never ran, so that it is not taken for the line of an older release.
    columns: facts.columns || sql !== undefined ? [...(facts.columns ?? [])] : undefined,
    source_columns: facts.source_columns && [...facts.source_columns],
    variables: facts.variables,
    looked_up: facts.looked_up,
    duration_ms: Math.round(milliseconds * 10) / 10,
    policy: facts.policy ?? policy.hash,
    role,
    subject,
  };
}
