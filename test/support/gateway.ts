import { expect, onTestFinished } from "vitest";
import { Gateway } from "../../src/gateway/gateway.ts";
import { query } from "../../src/gateway/operations/query.ts";
import { atEnd, readAudit, writePolicy, writeSqlite } from "./files.ts";

export const KEY = "a key for tests, and for nothing else";

/** A gateway in this process, on a database file or URL. It closes with the test, or with the file outside one. */
export async function open(db, policy, { role, variables, needed, ...options } = {}) {
  const messages = [];
  const policyFile = writePolicy(policy);
  const gateway = await Gateway.open(
    {
      db,
      policy: policyFile,
      env: { MCP_PSEUDONYM_KEY: KEY },
      log: (message) => messages.push(message),
      ...options,
    },
    needed,
  );
  try {
    onTestFinished(() => gateway.close());
  } catch {
    atEnd(() => gateway.close());
  }
  const call = (operation, caller) => gateway.call({ tool: "test", role, variables, ...caller }, operation);
  const ask = (sql, parameters, row_limit) => call(query({ query: sql, parameters, row_limit }));
  const data = async (sql, parameters, rowLimit) => {
    const reply = await ask(sql, parameters, rowLimit);
    expect(reply.error).toBeNull();
    return reply.data;
  };
  return {
    db,
    gateway,
    policyFile,
    /** What the owner was told. */
    messages,
    call,
    /** The whole reply. */
    ask,
    /** Fails the test on a refusal. */
    data,
    rows: async (sql, parameters, rowLimit) => (await data(sql, parameters, rowLimit)).rows,
    audit: () => readAudit(gateway.settings.auditFile),
  };
}

/** The same, on a new SQLite file made by `sql`. */
export function openSqlite(sql, policy, options) {
  return open(writeSqlite(sql), policy, options);
}

/** A policy under which these tables are wholly public. */
export function allPublic(...tables) {
  return {
    tables: Object.fromEntries(tables.map((name) => [name, { public_columns: "all", allow_sensitive: "all" }])),
  };
}
