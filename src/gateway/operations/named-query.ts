import { Refusal } from "../../errors.ts";
import type { Parameter } from "../../guard/query.ts";
import { numberVariables } from "../../sql/variables.ts";
import type { Operation } from "../operation.ts";
import { answer, type QueryData } from "./query.ts";

/** A named query runs like a caller's: over the masked tables, through the same pipeline. */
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
