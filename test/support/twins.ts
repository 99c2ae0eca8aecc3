import { expect } from "vitest";
import { writeSqlite } from "./files.ts";
import { open } from "./gateway.ts";

/**
 * `openTwins` for the engine whose databases `write` makes. It opens one database for each of `hidden`, made by
 * `sqlFor`. Their `ask` and `call` fail the test unless all give the same reply.
 */
export function twinsOn(write) {
  return async (sqlFor, hidden, policy, options) => {
    const opening = hidden.map(async (values) => open(await write(sqlFor(values)), policy, options));
    return asTwins(await Promise.all(opening));
  };
}

export const openTwins = twinsOn(writeSqlite);

/** The same, for gateways that are open already. */
export function asTwins(twins) {
  const alike = async (send) => {
    const [first, ...others] = await Promise.all(twins.map(send));
    for (const other of others) expect(other).toEqual(first);
    return first;
  };
  return {
    dbs: twins.map(({ db }) => db),
    ask: (sql, parameters) => alike((twin) => twin.ask(sql, parameters)),
    call: (operation) => alike((twin) => twin.call(operation)),
  };
}
