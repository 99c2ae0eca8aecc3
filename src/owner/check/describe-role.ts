import { createHash } from "node:crypto";
import { lookupsOf } from "../../disclosure/lookups.ts";
import { warningsFor } from "../../disclosure/warnings.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { hasDrifted } from "../../gateway/pin.ts";
import { databaseLabel } from "../../gateway/targets.ts";
import type { Limits } from "../../policy/limits.ts";
import type { Policy } from "../../policy/policy.ts";
import { lineOf, type Role } from "../../policy/role.ts";
import { notesOf } from "../role-notes.ts";
import { describeTable, type TableResult } from "./describe-table.ts";
import { inputsOf } from "./sql-inputs.ts";

/** Wherever a role is named, null is the policy's top level. */
export interface RoleResult {
  readonly role: string | null;
  /** Its parent, then that one's, and so on. */
  readonly extends: readonly (string | null)[];
  /** Without its password. Absent if it is the top level's. */
  readonly database?: string;
  /** Changes with `database` or `schema` as the policy writes them, and is the same on every machine. */
  readonly database_id: string;
  readonly fingerprint: string;
  readonly pin: string | null;
  readonly drifted: boolean;
  readonly tables: readonly TableResult[];
  readonly denied_tables: readonly string[];
  readonly queries: readonly string[];
  /** This and the limit are absent without a look-up. */
  readonly lookups?: readonly LookupResult[];
  readonly max_lookups_per_hour?: number;
  readonly variables: readonly string[];
  readonly functions: readonly string[];
  readonly extensions: readonly string[];
  readonly on_masked_use: Role["onMaskedUse"];
  /** The policy's, whatever the command line says. */
  readonly limits: Limits;
  /** Absent if there is none. */
  readonly notes?: readonly string[];
  readonly warnings: readonly string[];
}

interface LookupResult {
  readonly query: string;
  readonly parameter: string;
  readonly column: string;
  readonly sql?: string;
}

export function describeRole(view: RoleView, policy: Policy): RoleResult {
  const { role, disclosure, target } = view;
  const ancestors = lineOf(role).slice(0, -1).reverse();
  const lookups = lookupsOf(role, disclosure, view.dialect);
  const notes = notesOf(view, (sql) => sql).map(({ text }) => text);
  return {
    role: role.name ?? null,
    extends: ancestors.map((each) => each.role.name ?? null),
    database: role.database && databaseLabel(target),
    database_id: databaseIdOf(role, policy),
    fingerprint: disclosure.fingerprint,
    pin: view.pin ?? null,
    drifted: hasDrifted(view),
    tables: disclosure.tables.items
      .map(describeTable)
      .map((table) => ({ ...table, inputs: inputsOf(table, view.schema, view.dialect) })),
    denied_tables: disclosure.restricted.names,
    queries: Object.keys(role.queries),
    ...(lookups.length > 0 && {
      lookups: lookups.map(({ query, parameter, name }) => ({
        query,
        parameter,
        column: name,
        sql: role.queries[query]?.sql,
      })),
      max_lookups_per_hour: view.limits.max_lookups_per_hour,
    }),
    variables: disclosure.variables,
    functions: role.functions,
    extensions: role.extensions,
    on_masked_use: role.onMaskedUse,
    limits: role.limits,
    notes: notes.length > 0 ? notes : undefined,
    warnings: warningsFor(role, disclosure),
  };
}

/** A hash, as a URL with `${VARIABLES}` in it cannot be parsed, and so not surely be rid of its password. */
function databaseIdOf({ database, schema }: Role, policy: Policy): string {
  const written = (database ?? policy.database)?.replace(/(?<=:\/\/[^/:@]*):[^/]*(?=@)|(?<=password=)[^&]*/gi, "");
  return createHash("sha256")
    .update(JSON.stringify([written, schema]))
    .digest("hex")
    .slice(0, 16);
}
