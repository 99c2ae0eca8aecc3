import { isDeepStrictEqual } from "node:util";
import type { Lookup } from "../../disclosure/lookups.ts";
import type { Operation } from "../../gateway/operation.ts";
import { MOST_PARAMETERS, type QueryData, query } from "../../gateway/operations/query.ts";
import type { Parameter } from "../../guard/query.ts";
import type { NamedQuery } from "../../policy/role.ts";
import type { Dialect } from "../../sql/dialect.ts";
import { numberVariables } from "../../sql/variables.ts";
import type { Ask } from "./compare.ts";

// Neither the policy nor the audit log holds the values of parameters, so they are guessed.

/** A string may stand for a value of any type. */
const STRINGS = ["1", "2000-01-01", "00000000-0000-0000-0000-000000000001"];
const BY_TYPE = { integer: [1], number: [1], boolean: [true], string: STRINGS, text: STRINGS };
const MOST_ATTEMPTS = 30;
const PSEUDONYM_OF_NOBODY = "0000000000000000";

type Choices = readonly (readonly Parameter[])[];

/**
 * A look-up is given what its column shows, since a guess would match no row. So it is also not counted against the
 * limit. Undefined if no such value changes the reply: comparing that would test nothing.
 */
export async function namedWithValues(
  named: NamedQuery,
  lookups: readonly Lookup[],
  dialect: Dialect,
  ask: Ask,
): Promise<Operation<unknown> | undefined> {
  const { sql, names } = numberVariables(named.sql, dialect);
  const lookupOf = (name: string): Lookup | undefined => lookups.find(({ parameter }) => parameter === name);
  const guessed = names.map((name) =>
    lookupOf(name) ? [PSEUDONYM_OF_NOBODY] : BY_TYPE[named.parameters[name]?.type ?? "string"],
  );
  const forNobody = await firstThatRuns(sql, guessed, ask);
  if (lookups.length === 0) return bound(sql, forNobody);

  const shown = new Map<string, Parameter[]>();
  for (const lookup of lookups) shown.set(lookup.parameter, await valuesShown(lookup, dialect, ask));
  const replyForNobody = await ask(bound(sql, forNobody));
  for (let row = 0; row < MOST_ATTEMPTS; row++) {
    const operation = bound(
      sql,
      names.map((name, at) => shown.get(name)?.[row] ?? (forNobody[at] as Parameter)),
    );
    if (!isDeepStrictEqual(await ask(operation), replyForNobody)) return operation;
  }
  return undefined;
}

async function valuesShown({ table, column }: Lookup, dialect: Dialect, ask: Ask): Promise<Parameter[]> {
  const name = dialect.quoteName(column.name);
  const sql = `SELECT ${name} FROM ${table.sqlName} WHERE ${name} IS NOT NULL LIMIT ${MOST_ATTEMPTS}`;
  const { data } = await ask(bound(sql, []));
  return (data as QueryData | null)?.rows.map(([value]) => String(value)) ?? [];
}

export async function loggedWithValues(logged: string, dialect: Dialect, ask: Ask): Promise<Operation<unknown>> {
  const { sql } = numberVariables(logged, dialect);
  let length = Math.min(sql.match(/\?|\$\d/g)?.length ?? 0, MOST_PARAMETERS);
  for (; length > 0; length--) {
    const withOnes = bound(sql, Array(length).fill(1));
    const { ok, error } = await ask(withOnes);
    if (ok) return withOnes;
    if (error?.code !== "INVALID_INPUT") break;
  }
  return bound(sql, await firstThatRuns(sql, Array(length).fill([...STRINGS, 1]), ask));
}

async function firstThatRuns(sql: string, choices: Choices, ask: Ask): Promise<Parameter[]> {
  const combinations = choices.reduce((count, { length }) => count * length, 1);
  const mixed = (number: number): Parameter[] => {
    let rest = number;
    return choices.map((each) => {
      const value = each[rest % each.length] as Parameter;
      rest = Math.floor(rest / each.length);
      return value;
    });
  };
  // All of one kind come first, such as four dates, which counting would reach too late.
  const alike = STRINGS.map((_, kind) => choices.map((each) => each[kind % each.length] as Parameter));
  const counted = Array.from({ length: Math.min(combinations, MOST_ATTEMPTS) }, (_, number) => mixed(number));
  for (const values of combinations > 1 ? [...alike, ...counted] : []) {
    if ((await ask(bound(sql, values))).error?.code !== "QUERY_FAILED") return values;
  }
  return mixed(0);
}

function bound(sql: string, parameters: Parameter[]): Operation<unknown> {
  return query({ query: sql, parameters, row_limit: Infinity });
}
