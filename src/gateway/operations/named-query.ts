import { randomUUID } from "node:crypto";
import type { Disclosure } from "../../disclosure/disclosure.ts";
import type { Engine } from "../../engines/engine.ts";
import { Refusal } from "../../errors.ts";
import { Deadline, SCHEMA_TIMEOUT_MS } from "../../guard/deadline.ts";
import { Locked, type Parameter } from "../../guard/query.ts";
import type { Role } from "../../policy/role.ts";
import { numberVariables } from "../../sql/variables.ts";
import type { Operation } from "../operation.ts";
import { answer, type QueryData } from "./query.ts";

/** An engine may take a parameter's type from its value, so a dry run needs one. */
const SAMPLES = { integer: 0, number: 0.5, boolean: false, string: "", text: "" };

/** The owner's SQL goes the same way as a caller's: over the masked tables, through the same guard. */
export function namedQuery(name: string, values: Readonly<Record<string, Parameter>>): Operation<QueryData> {
  return {
    startsWithQuery: true,
    perform(access) {
      const written = Object.hasOwn(access.role.queries, name) ? access.role.queries[name] : undefined;
      if (!written)
        throw new Refusal("QUERY_REJECTED", "This tool no longer exists.", { hint: "List the tools again." });
      access.facts.sql = written.sql;
      const { sql, names } = numberVariables(written.sql, access.dialect);
      const parameters = names.map((parameter) => values[parameter] ?? null);
      return answer(access, { query: sql, parameters, row_limit: access.limits.max_rows });
    },
  };
}

/** Throws a `ConfigError` for a named query that could never run. */
export async function vetNamedQueries(role: Role, disclosure: Disclosure, engine: Engine): Promise<void> {
  const scope = { id: randomUUID(), disclosure, variables: {}, pseudonymKey: "" };
  const refusesHiddenUse = role.onMaskedUse === "refuse";
  const dryRun = { scope, limits: role.limits, refusesHiddenUse, dryRun: true, yieldsToLocks: true };
  for (const [name, written] of Object.entries(role.queries)) {
    const { sql, names } = numberVariables(written.sql, engine.dialect);
    const declared = Object.keys(written.parameters);
    const undeclared = names.find((parameter) => !declared.includes(parameter));
    if (undeclared) throw role.errorAt(["queries", name, "sql"], `:${undeclared} is not listed under parameters.`);
    const unused = declared.find((parameter) => !names.includes(parameter));
    if (unused) throw role.errorAt(["queries", name, "parameters", unused], `the SQL has no :${unused}.`);
    const parameters = names.map((parameter) => SAMPLES[written.parameters[parameter]?.type ?? "string"]);
    try {
      await Deadline.within(SCHEMA_TIMEOUT_MS, (deadline) => engine.query({ ...dryRun, sql, parameters, deadline }));
    } catch (error) {
      // Only an early word is lost: the query goes through the guard whenever it is called.
      if (error instanceof Locked) continue;
      if (!(error instanceof Refusal) || error.code === "DATABASE_UNAVAILABLE") throw error;
      throw role.errorAt(["queries", name, "sql"], `${error.message} ${error.details.hint ?? ""}`);
    }
  }
}
