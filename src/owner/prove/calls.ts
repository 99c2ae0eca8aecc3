import type { Disclosure } from "../../disclosure/disclosure.ts";
import { lookupsOfQuery } from "../../disclosure/lookups.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import type { Caller, Operation } from "../../gateway/operation.ts";
import { query } from "../../gateway/operations/query.ts";
import { inspectSchema } from "../../gateway/operations/schema.ts";
import { statistics } from "../../gateway/operations/statistics.ts";
import type { Twins } from "../../gateway/owner-access.ts";
import type { Dialect } from "../../sql/dialect.ts";
import { unquote } from "../../sql/tokens.ts";
import type { Ask } from "./compare.ts";
import { functionProbes } from "./function-probes.ts";
import { loggedWithValues, namedWithValues } from "./parameters.ts";
import type { Probe } from "./probe.ts";
import { probesFor } from "./probes.ts";

// What both twins are sent.

export interface Call {
  readonly label: string;
  readonly probe?: Probe;
  /** Set on a named query. */
  readonly name?: string;
  /** Undefined for a look-up that finds nothing. */
  operation(ask: Ask): Operation<unknown> | Promise<Operation<unknown> | undefined>;
}

interface Asked {
  readonly caller: Caller;
  readonly view: RoleView;
  readonly loggedQueries: readonly string[];
}

export function callsFor(
  disclosure: Disclosure,
  twins: Twins,
  dialect: Dialect,
  { view, caller, loggedQueries }: Asked,
): Call[] {
  const values = disclosure.variables.flatMap((name) => caller.variables?.[name] ?? []);
  const hiddenTables = twins.hiddenTablesInSql ?? twins.hiddenTables.map((name) => dialect.quoteName(name));
  const named = Object.entries(view.role.queries);
  const logged = loggedQueries.filter((sql) => !named.some(([, each]) => each.sql === sql));
  const probes = [
    ...probesFor(disclosure, hiddenTables, values, dialect),
    ...functionProbes(twins.functions ?? [], disclosure, dialect),
  ];
  return [
    { label: "the schema", operation: () => inspectSchema({}) },
    ...probingCalls(disclosure, probes),
    ...named.map(([name, each]) => ({
      label: each.sql,
      name,
      operation: (ask: Ask) =>
        namedWithValues(each, lookupsOfQuery(name, view.role, view.disclosure, dialect), dialect, ask),
    })),
    ...logged.map((sql) => ({ label: sql, operation: (ask: Ask) => loggedWithValues(sql, dialect, ask) })),
  ];
}

function probingCalls({ tables }: Disclosure, probes: readonly Probe[]): Call[] {
  return [
    ...tables.names.map((name) => ({ label: `statistics of ${name}`, operation: () => statistics(name) })),
    ...probes.map((probe) => ({
      label: probe.sql,
      probe,
      operation: () => query({ query: probe.sql, parameters: probe.parameters, row_limit: Infinity }),
    })),
  ];
}

/** For a disclosure that is one summary. Of the logged queries, those that also read a table fail on both twins. */
export function summaryCalls(disclosure: Disclosure, dialect: Dialect, { loggedQueries }: Asked): Call[] {
  const readsIt = (sql: string): boolean => disclosure.tables.names.some((name) => mentions(sql, name, dialect));
  const probes = probesFor(disclosure, [], [], dialect).filter(({ sql }) => readsIt(sql));
  return [
    ...probingCalls(disclosure, probes),
    ...loggedQueries
      .filter(readsIt)
      .map((sql) => ({ label: sql, operation: (ask: Ask) => loggedWithValues(sql, dialect, ask) })),
  ];
}

export function mentions(sql: string, table: string, { tokenize }: Dialect): boolean {
  return tokenize(sql).some((token) => unquote(token).toLowerCase() === table.toLowerCase());
}
