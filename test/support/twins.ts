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
  const comparing = (arrange) => {
    const alike = async (send) => {
      const [first, ...others] = (await Promise.all(twins.map(send))).map(arrange);
      for (const other of others) expect(other).toEqual(first);
      return first;
    };
    return {
      ask: (sql, parameters) => alike((twin) => twin.ask(sql, parameters)),
      call: (operation) => alike((twin) => twin.call(operation)),
    };
  };
  const exactly = comparing((reply) => reply);
  return {
    dbs: twins.map(({ db }) => db),
    ...exactly,
    /** For a query whose rows the engine gives in an order that differs from one run to the next. They come sorted. */
    inAnyOrderIf: (isShuffled) => (isShuffled ? comparing(withSortedRows) : exactly),
  };
}

function withSortedRows(reply) {
  if (!reply.data?.rows) return reply;
  const rows = reply.data.rows.map((row) => JSON.stringify(row)).sort();
  return { ...reply, data: { ...reply.data, rows: rows.map((row) => JSON.parse(row)) } };
}
