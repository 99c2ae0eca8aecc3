import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, test } from "vitest";
import { namedQuery } from "../../../src/gateway/operations/named-query.ts";
import { Random } from "../../fuzz/random.ts";
import { open } from "../../support/gateway.ts";
import { twinsOn } from "../../support/twins.ts";
import { asOwner } from "./as-owner.ts";

const UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
const PEOPLE = `CREATE TABLE people (n INTEGER, id BIGINT, email TEXT, login TEXT, token UUID, code CHAR(4), pay INTEGER);
  INSERT INTO people VALUES (1, 7, ' Ada.SECRET@example.org', 'Ada', '${UUID}', 'ab', 10),
    (2, -9007199254740993, 'bob.SECRET@example.org', 'ada', NULL, NULL, 20), (3, 0, NULL, '007', NULL, NULL, 30)`;
const FOLDED = { pseudonym: "folded" };
const MASKS = { id: "pseudonym", email: FOLDED, login: "pseudonym", token: "pseudonym", code: "pseudonym" };
const by = (column, sql = `SELECT n FROM people WHERE ${column} = :value ORDER BY n`) => ({
  sql,
  parameters: { value: { pseudonym_of: `people.${column}` } },
});
const policyWith = (queries, keys) => ({
  tables: { people: { public_columns: ["n"], masks: MASKS } },
  queries,
  ...keys,
});

export function lookupTests(harness) {
  const { write, spelling, locks } = harness;
  const owner = asOwner(harness);

  describe("a look-up finds", () => {
    let server;
    beforeAll(async () => {
      const queries = Object.fromEntries(Object.keys(MASKS).map((column) => [column, by(column)]));
      server = await open(await write(PEOPLE), policyWith(queries, { on_masked_use: "refuse" }));
    });
    const found = async (column, value) => (await server.call(namedQuery(column, { value }))).data?.rows;

    test.each([
      ["id", 7, [[1]]],
      ["id", " +007", [[1]]],
      ["id", "-0", [[3]]],
      ["id", "-9007199254740993", [[2]]],
      ["id", "seven", []],
      ["login", "ada", [[2]]],
      ["login", "007", [[3]]],
      ["login", 7, []],
      ["login", "ada\0", []],
      ["login", "' OR 1 = 1 --", []],
      ["email", "ADA.secret@EXAMPLE.org  ", [[1]]],
      ["email", "%", []],
      ["email", "", []],
      ["token", UUID, [[1]]],
    ])("by %s, for %j", async (column, value, rows) => {
      expect(await found(column, value)).toEqual(rows);
    });

    test.each([
      ["token", UUID.toUpperCase()],
      ["token", `{${UUID.replaceAll("-", "")}}`],
      ["code", "ab  "],
    ])("by %s what the engine takes %j for", async (column, value) => {
      const raw = await owner.rows(server.db, `SELECT n FROM people WHERE ${column} = '${value}'`);
      expect(await found(column, value)).toEqual(raw);
    });

    test("and says that the match is real, and how exact it must be", async () => {
      const notesOf = async (column) => (await server.call(namedQuery(column, { value: "x" }))).data.notes.join("\n");
      expect(await notesOf("login")).toMatch(
        /in people.login, so a match on it is real.*letter case and spaces included/,
      );
      expect(await notesOf("email")).toContain("apart from the case of A to Z");
      expect(await notesOf("email")).not.toContain("matches on real values do not");
    });
  });

  test("a call that fails counts, and its value is in no reply and no log", async () => {
    const sql = spelling.failsOnParameter.replace("?", ":value");
    const policy = policyWith({ fails: by("email", sql) }, { limits: { max_lookups_per_hour: 1 } });
    const server = await open(await write(PEOPLE), policy);
    const call = () => server.call(namedQuery("fails", { value: "ada.SECRET@example.org" }));
    const replies = [await call(), await call()];
    expect(replies.map(({ error }) => error.code)).toEqual(["QUERY_FAILED", "RESOURCE_LIMIT"]);
    expect(server.audit().map(({ looked_up }) => looked_up)).toEqual([["people.email"], undefined]);
    expect(JSON.stringify([replies, server.audit(), server.messages])).not.toMatch(/SECRET/i);
  });

  test("a call that starts again after a migration or a lock counts once", async () => {
    const limits = { max_lookups_per_hour: 2, timeout_ms: 100_000 };
    const server = await open(await write(PEOPLE), policyWith({ id: by("id") }, { limits }));
    const call = () => server.call(namedQuery("id", { value: 7 }));
    await owner.run(server.db, "ALTER TABLE people ADD COLUMN more INTEGER");
    expect((await call()).data?.rows).toEqual([[1]]);
    const holder = locks && (await owner.lock(server.db, "people"));
    const waiting = call();
    await sleep(1500);
    await holder?.run("COMMIT");
    expect((await waiting).data?.rows).toEqual([[1]]);
    expect((await call()).error?.code).toBe("RESOURCE_LIMIT");
  });

  test.each([1, 2, 3])("twins agree, and give the raw query's rows: seed %i", async (seed) => {
    const random = new Random(seed);
    const words = random.many(12, 12, () => random.many(1, 3, () => random.pick([..."abAé😀'%_ 0"])).join(""));
    const respelled = (word, draws) =>
      " ".repeat(draws.below(2)) +
      word.replaceAll(/[ab]/g, (letter) => (draws.chance(50) ? letter.toUpperCase() : letter));
    const text = (value) => `'${value.replaceAll("'", "''")}'`;
    const rows = random.many(60, 60, (n) => ({
      n,
      isMine: random.chance(60),
      id: random.between(-5, 5),
      email: random.pick(words),
      login: random.pick(words),
    }));
    // Twins differ in hidden rows, in a hidden column, and in what folding takes away.
    const sqlFor = (twin) => {
      const draws = random.fork(twin);
      const values = rows.map(({ n, isMine, id, email, login }) =>
        isMine
          ? `(${n}, 0, ${id}, ${text(respelled(email, draws))}, ${text(login)}, ${draws.below(99)})`
          : `(${n}, 1, ${draws.between(-5, 5)}, ${text(draws.pick(words))}, ${text(draws.pick(words))}, 0)`,
      );
      return `CREATE TABLE people (n INTEGER, tenant INTEGER, id INTEGER, email ${spelling.exactTextType},
          login ${spelling.exactTextType}, pay INTEGER);
        INSERT INTO people VALUES ${values}; CREATE INDEX by_email ON people (email); ${spelling.analyse("people")}`;
    };
    const conditions = {
      one: (is) => is("email"),
      either: (is) => `${is("email")} OR ${is("login")}`,
      but: (is) => `${is("id")} AND NOT ${is("login")}`,
      nested: (is) => `id IN (SELECT id FROM people WHERE tenant = 0 AND ${is("login")})`,
    };
    const queries = Object.entries(conditions).map(([name, condition]) => {
      const parameters = {};
      const where = condition((column) => {
        parameters[column] = { pseudonym_of: `people.${column}` };
        return `${column} = :${column}`;
      });
      return [name, { sql: `SELECT n, email, pay FROM people WHERE ${where}`, parameters }];
    });
    const masks = { id: "pseudonym", email: FOLDED, login: "pseudonym" };
    const twins = await twinsOn(write)(sqlFor, ["one", "other"], {
      tables: { people: { public_columns: ["n", "tenant"], masks, rows: "tenant = 0" } },
      queries: Object.fromEntries(queries),
      limits: { max_lookups_per_hour: 1000 },
    });

    const raw = await owner.stayConnected(twins.dbs[0]);
    const fold = (sql) => `replace(replace(trim(${sql}), 'A', 'a'), 'B', 'b')`;
    const rounds = harness.isSlow ? 8 : 40;
    let matches = 0;
    for (let round = 0; round < rounds; round++) {
      const name = random.pick(Object.keys(conditions));
      const word = () => (random.chance(50) ? random.pick(words) : respelled(random.pick(words), random));
      const values = { id: random.between(-6, 6), email: word(), login: word() };
      const equalities = {
        id: `id = ${values.id}`,
        email: `${fold("email")} = ${fold(text(values.email))}`,
        login: `login = ${text(values.login)}`,
      };
      const where = conditions[name]((column) => equalities[column]);
      const expected = await raw.rows(`SELECT n FROM people WHERE tenant = 0 AND (${where}) ORDER BY n`);
      const { data } = await twins.inAnyOrderIf(harness.shufflesRows).call(namedQuery(name, values));
      expect(data.rows.map(([n]) => [n]).sort(([a], [b]) => a - b)).toEqual(expected);
      matches += expected.length;
    }
    expect(matches).toBeGreaterThan(rounds);
  });
}
