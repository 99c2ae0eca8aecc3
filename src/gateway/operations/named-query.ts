import { canMatch, type Lookup, lookupsOfQuery } from "../../disclosure/lookups.ts";
import { Refusal } from "../../errors.ts";
import type { MaskedUse, Parameter, QueryResult } from "../../guard/query.ts";
import { keptBy } from "../../masks/mask.ts";
import { numberVariables } from "../../sql/variables.ts";
import type { Access, Operation } from "../operation.ts";
import { answer, type QueryData } from "./query.ts";

/** A named query runs like a caller's: over the masked tables, through the same pipeline. */
export function namedQuery(name: string, values: Readonly<Record<string, Parameter>>): Operation<QueryData> {
  return {
    startsWithQuery: true,
    perform(access) {
      const { role, disclosure, dialect } = access;
      const written = Object.hasOwn(role.queries, name) ? role.queries[name] : undefined;
      if (!written)
        throw new Refusal("QUERY_REJECTED", "This tool no longer exists.", { hint: "List the tools again." });
      access.facts.sql = written.sql;
      const given = new Map(Object.entries(values).filter(([, value]) => value !== null));
      const lookups = lookupsOfQuery(name, role, disclosure, dialect).filter(({ parameter }) => given.has(parameter));
      const pseudonyms = access.lookUp(
        lookups.map((lookup) => ({ lookup, text: String(given.get(lookup.parameter)) })),
      );
      const { sql, names } = numberVariables(written.sql, dialect);
      const parameters = names.map((parameter) => pseudonyms.get(parameter) ?? given.get(parameter) ?? null);
      const query: Access["query"] = async (...request) => withLookupNotes(await access.query(...request), lookups);
      return answer({ ...access, query }, { query: sql, parameters, row_limit: access.limits.max_rows });
    },
  };
}

/** The usual note on a pseudonym says that no real value matches it, which would make a reader doubt a true answer. */
function withLookupNotes(result: QueryResult, lookups: readonly Lookup[]): QueryResult {
  if (lookups.length === 0) return result;
  const mayBeMatched = ({ mask }: MaskedUse): boolean => lookups.some((lookup) => canMatch(lookup, mask));
  const matched = result.maskedUses.filter(mayBeMatched).map(({ name }) => name);
  const onColumns = `${matched.join(", ")}: the query saw pseudonyms. Joins on the same mask, groups and distinct counts hold; order, sums and patterns do not.`;
  const unmatched =
    "The query does not seem to compare that pseudonym with a column that has it. " +
    "Any other comparison finds nothing, so an empty answer may mean nothing: tell the owner.";
  const notes = [
    ...lookups.map(lookupNote),
    ...(matched.length > 0 ? [onColumns] : result.tables.length > 0 ? [unmatched] : []),
  ];
  return {
    ...result,
    maskedUses: result.maskedUses.filter((use) => !mayBeMatched(use)),
    notes: [...notes, ...result.notes],
  };
}

function lookupNote({ parameter, name, mask, column }: Lookup): string {
  const spelling = keptBy(mask).foldedText
    ? "apart from the case of A to Z and outer spaces"
    : "letter case and spaces included";
  const hasOneSpelling = column.family === "text" || column.family === "uuid" || column.affinity === "INTEGER";
  const doubt = hasOneSpelling
    ? ""
    : ` No match may only mean that the database spells this ${column.type} another way.`;
  return (
    `${parameter} was turned into its pseudonym in ${name}, so a match on it is real. ` +
    `Only the whole value as it is stored matches, ${spelling}.${doubt}`
  );
}
