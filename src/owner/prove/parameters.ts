import type { Operation } from "../../gateway/operation.ts";
import { MOST_PARAMETERS, query } from "../../gateway/operations/query.ts";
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

type Choices = readonly (readonly Parameter[])[];

export function namedWithValues(named: NamedQuery, dialect: Dialect, ask: Ask): Promise<Operation<unknown>> {
  const { sql, names } = numberVariables(named.sql, dialect);
  const choices = names.map((name) => BY_TYPE[named.parameters[name]?.type ?? "string"]);
  return firstThatRuns(sql, choices, ask);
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
  return firstThatRuns(sql, Array(length).fill([...STRINGS, 1]), ask);
}

async function firstThatRuns(sql: string, choices: Choices, ask: Ask): Promise<Operation<unknown>> {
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
    if ((await ask(bound(sql, values))).error?.code !== "QUERY_FAILED") return bound(sql, values);
  }
  return bound(sql, mixed(0));
}

function bound(sql: string, parameters: Parameter[]): Operation<unknown> {
  return query({ query: sql, parameters, row_limit: Infinity });
}
