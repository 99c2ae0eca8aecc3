import { describe, expect, test } from "vitest";
import { LookupLimit } from "../../src/gateway/lookup-limit.ts";
import { namedQuery } from "../../src/gateway/operations/named-query.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";
import { open, openSqlite } from "../support/gateway.ts";

const PEOPLE = `CREATE TABLE people (n INTEGER, email TEXT, login TEXT, pay INTEGER, photo BLOB);
  INSERT INTO people VALUES (1, 'Ada@example.org', 'ada', 10, NULL); CREATE TABLE notes (author TEXT)`;
const tables = {
  people: { public_columns: ["n"], masks: { email: "pseudonym", login: "pseudonym", photo: "pseudonym" } },
};
const queries = {
  one: { sql: "SELECT n FROM people WHERE email = :a", parameters: { a: { pseudonym_of: "people.email" } } },
  two: {
    sql: "SELECT n FROM people WHERE email = :a OR login IN (:b, :b)",
    parameters: { a: { pseudonym_of: "people.email" }, b: { pseudonym_of: "people.login" } },
  },
  plain: { sql: "SELECT n FROM people WHERE n = :a", parameters: { a: "integer" } },
};
const codeOf = async (server, name, caller) =>
  (await server.call(namedQuery(name, { a: 1, b: 2 }), caller)).error?.code ?? "ok";

describe("start-up stops, with the line, at a look-up of", () => {
  const policyFor = (column, from = "people WHERE email") => `tables:
  people: { public_columns: [n], masks: { email: pseudonym, photo: pseudonym } }
  notes: { masks: { author: { pseudonym: folded } } }
queries:
  find:
    sql: SELECT 1 FROM ${from} = :a
    parameters:
      a: { pseudonym_of: ${column} }
`;

  test.each([
    ["no table", "peple.email", 'sees no table "peple". Did you mean "people"?'],
    ["no column", "people.emale", 'there is no column "emale". Did you mean "email"?'],
    ["a public column", "people.n", "people.n is not masked"],
    ["a hidden column", "people.pay", "people.pay has the mask hide"],
    ["bytes", "people.photo", "people.photo holds bytes"],
    ["a pseudonym that nothing in the query can match", "notes.author", "no column of people does"],
  ])("%s", async (_, column, fault) => {
    const { message } = await openSqlite(PEOPLE, policyFor(column)).catch((error) => error);
    expect(message).toContain("policy.yaml:8");
    expect(message).toContain(fault);
  });

  test.each([
    ["masks otherwise", "{ masks: { email: redact } }"],
    ["drops", "null"],
  ])("an inherited column that the role %s", async (_, rule) => {
    const policy = `${policyFor("people.email")}roles: { guest: { extends: base, tables: { people: ${rule} } } }`;
    await expect(openSqlite(PEOPLE, policy)).rejects.toThrow(/policy.yaml:8.*Role guest inherits this rule/s);
  });
});

test("an inherited look-up follows the role's own mask", async () => {
  const roles = { support: { extends: "base", tables: { people: { masks: { email: { pseudonym: "folded" } } } } } };
  const server = await openSqlite(PEOPLE, { tables, queries: { one: queries.one }, roles });
  const rowsFor = async (role) => (await server.call(namedQuery("one", { a: "ADA@example.org" }), { role })).data.rows;
  expect([await rowsFor(undefined), await rowsFor("support")]).toEqual([[], [[1]]]);
});

test("a migration that takes the column away fails that tool alone", async () => {
  const policy = {
    tables: { people: { public_columns: "all", allow_sensitive: "all" } },
    mask_by_name: { email: "pseudonym" },
  };
  const server = await openSqlite(PEOPLE, { ...policy, queries: { one: queries.one, plain: queries.plain } });
  writeSqlite("ALTER TABLE people DROP COLUMN email", server.db);
  expect([await codeOf(server, "one"), await codeOf(server, "plain")]).toEqual(["POLICY_MISMATCH", "ok"]);
});

describe("the limit", () => {
  const policy = { tables, queries, limits: { max_lookups_per_hour: 3 }, roles: { other: { extends: "base" } } };

  test("counts each value of a subject, across tools, roles and reloads", async () => {
    const server = await openSqlite(PEOPLE, policy);
    const ada = { subject: "ada" };
    expect(await codeOf(server, "two", ada)).toBe("ok");
    expect(await codeOf(server, "two", ada)).toBe("RESOURCE_LIMIT");
    expect(await codeOf(server, "one", { ...ada, role: "other" })).toBe("ok");
    writePolicy({ ...policy, queries: { ...queries, added: queries.one } }, server.policyFile);
    await expect.poll(() => codeOf(server, "added", ada), { timeout: 20_000 }).toBe("RESOURCE_LIMIT");
    expect((await server.call(namedQuery("one", { a: "x" }), ada)).error.hint).toMatch(/Try again in (59|60) minute/);
    expect(server.messages).toContain("ada has reached max_lookups_per_hour (3).");
    expect([await codeOf(server, "plain", ada), await codeOf(server, "one", { subject: "bo" })]).toEqual(["ok", "ok"]);
  });

  test("holds for calls that come at once, without a subject", async () => {
    const server = await open(writeSqlite(PEOPLE), policy);
    const codes = await Promise.all(Array.from({ length: 20 }, () => codeOf(server, "one")));
    expect(codes.filter((code) => code === "ok")).toHaveLength(3);
  });

  const MINUTE = 60_000;
  const hintOf = (limit, ...request) => {
    try {
      limit.take(...request);
      return "taken";
    } catch (refusal) {
      return refusal.details.hint;
    }
  };

  test("says when there is room for the whole call, and then there is", () => {
    const limit = new LookupLimit();
    for (const minute of [0, 10, 20]) limit.take("ada", 1, 3, minute * MINUTE);
    expect(hintOf(limit, "ada", 1, 3, 30 * MINUTE)).toContain("in 30 minute");
    expect(hintOf(limit, "ada", 2, 3, 30 * MINUTE)).toContain("in 40 minute");
    expect(hintOf(limit, "ada", 4, 3, 30 * MINUTE)).toContain("Waiting will not help");
    expect(hintOf(limit, "ada", 2, 3, 70 * MINUTE - 1)).toContain("in 1 minute");
    expect(hintOf(limit, "ada", 2, 3, 70 * MINUTE)).toBe("taken");
  });

  test("lets no hour hold more", () => {
    const limit = new LookupLimit();
    const taken = Array.from({ length: 2000 }, (_, step) => step * 7000).filter(
      (now) => hintOf(limit, "ada", 1, 25, now) === "taken",
    );
    expect(taken).toHaveLength(100);
    expect(taken.slice(25).filter((now, at) => now - taken[at] < 60 * MINUTE)).toEqual([]);
  });

  test("forgets no subject to make room for another, and every subject after an hour", () => {
    const limit = new LookupLimit();
    for (let subject = 0; subject < 50_000; subject++) limit.take(String(subject), 1, 1, 0);
    expect(hintOf(limit, "new", 1, 1, MINUTE)).toContain("in 59 minute");
    expect(hintOf(limit, "0", 1, 1, MINUTE)).toContain("in 59 minute");
    expect(hintOf(limit, "new", 1, 1, 60 * MINUTE)).toBe("taken");
  });
});

describe("a look-up that finds nothing for a reason of its own", () => {
  const ask = async (sql, column, value) => {
    const find = { sql, parameters: { a: { pseudonym_of: `t.${column}` } } };
    const { call } = await openSqlite("CREATE TABLE t (n, e TEXT, r REAL); INSERT INTO t VALUES ('x', 'x', 5551234)", {
      tables: { t: { public_columns: ["n"], masks: { e: "pseudonym", r: "pseudonym" } } },
      queries: { find },
    });
    return (await call(namedQuery("find", { a: value }))).data;
  };

  test("says so if the SQL compares it with a public column", async () => {
    const warning = expect.stringContaining("an empty answer may mean nothing");
    expect((await ask("SELECT n FROM t WHERE n = :a", "e", "x")).notes).toContainEqual(warning);
    expect((await ask("SELECT n FROM t WHERE e = :a", "e", "x")).notes).not.toContainEqual(warning);
  });

  test("says that a real may be spelt otherwise, and still finds a whole one", async () => {
    const { rows, notes } = await ask("SELECT n FROM t WHERE r = :a", "r", 5551234);
    expect([rows, notes[0]]).toEqual([[["x"]], expect.stringContaining("spells this REAL another way")]);
  });
});

test("a view of a column without a type can be looked up, though SQLite calls it a BLOB", async () => {
  const find = { sql: "SELECT count(*) FROM v WHERE e = :a", parameters: { a: { pseudonym_of: "v.e" } } };
  const { call } = await openSqlite(
    "CREATE TABLE t (e); INSERT INTO t VALUES ('x'); CREATE VIEW v AS SELECT e FROM t",
    {
      tables: { v: { masks: { e: "pseudonym" } } },
      queries: { find },
    },
  );
  expect((await call(namedQuery("find", { a: "x" }))).data.rows).toEqual([[1]]);
});
