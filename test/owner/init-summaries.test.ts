import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { run } from "../support/command.ts";
import { rows } from "../support/draft.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";
import { KEY } from "../support/gateway.ts";

const FIRM = `
  CREATE TABLE firms (id INTEGER PRIMARY KEY); ${rows("firms", 2, "i")}
  CREATE TABLE staff (id INTEGER PRIMARY KEY, firm_id INT NOT NULL REFERENCES firms, email TEXT, team TEXT, pay INT, bonus INT);
  ${rows("staff", 10, "i, 1 + i % 2, i || '@example.org', 'sales', 100 * (1 + i % 2), 1")}
  CREATE TABLE votes (id INTEGER PRIMARY KEY, voter INT, choice TEXT, weight INT);
  CREATE TABLE guests (email TEXT)`;

const POLICY = `tables:
  firms: { public_columns: [id] }
  staff: { public_columns: [id, firm_id, team], masks: { email: pseudonym } }
  guests: { masks: { email: pseudonym } }
summaries:
  pay:
    from: staff
    by: [team]
    measures:
      average: { avg: pay }
      bonuses: { sum: extra }
    computed: { extra: "1" }
  poll:
    from: votes
    by: [choice]
    measures:
      total: { sum: weight }
    person: voter
    rows: choice <> ''
queries:
  who: { sql: "SELECT id FROM staff WHERE email = :a", parameters: { a: { pseudonym_of: staff.email } } }
  guest: { sql: "SELECT id FROM staff WHERE email = :a", parameters: { a: { pseudonym_of: guests.email } } }
  results: { sql: SELECT * FROM poll }
`;
const HEIRS = `roles:
  narrow: { extends: base, summaries: { poll: { min_group: 9 } } }
  without: { extends: base, summaries: { poll: null } }
`;
const withoutQueries = POLICY.replace(/^queries:.*/ms, "");

/** A policy with its "seen" lines. */
async function setUp(policy) {
  const [db, file] = [writeSqlite(FIRM), writePolicy(policy)];
  const command = (...args) => run([...args, "--db", db, "--policy", file], { env: { MCP_PSEUDONYM_KEY: KEY } });
  const update = (sql, ...args) => {
    writeSqlite(sql, db);
    return command("init", "--update", ...args);
  };
  expect(await update("")).toMatchObject({ status: 0, stderr: "" });
  const text = () => readFileSync(file, "utf8");
  return { db, command, update, text, read: () => parse(text()) };
}

test("--scope keeps a summary to the scope, and drops one that the scope does not filter", async () => {
  const { command, update, read, text } = await setUp(POLICY);
  expect(await update("", "--role", "firm", "--scope", "firms.id=:firm")).toMatchObject({ status: 0, stderr: "" });
  const { tables, summaries, queries } = read().roles.firm;
  expect(Object.keys(tables)).toEqual(["firms", "staff", "guests"]);
  expect(summaries).toEqual({ pay: { rows: "all" }, poll: null });
  expect(queries).toEqual({ guest: null, results: null });
  expect(text()).toMatch(/poll: null +# it sums up votes, which the scope does not filter/);
  const asked = await command(
    "query",
    "SELECT people, average FROM pay",
    "--role",
    "firm",
    "--var",
    "firm=2",
    "--json",
  );
  expect([asked.stderr, JSON.parse(asked.stdout).data.rows]).toEqual(["", [[5, 200]]]);
  expect((await update("", "--role", "other", "--scope", "pay.team=:team")).stderr).toContain('no table "pay"');
});

test("a summary's own rows keep no new table out, and its table stays unlisted", async () => {
  const { update, read } = await setUp(POLICY);
  expect((await update("CREATE TABLE tags (id INTEGER PRIMARY KEY); ALTER TABLE votes ADD n INT")).status).toBe(0);
  expect(Object.keys(read().tables)).toEqual(["firms", "staff", "guests", "tags"]);
  expect(read().summaries).toEqual(parse(POLICY).summaries);
});

test("a policy of summaries alone is updated too", async () => {
  const { update, read } = await setUp(withoutQueries.replace(/^tables:.*(?=^summaries:)/ms, ""));
  const added = await update("CREATE TABLE tags (id INTEGER PRIMARY KEY); CREATE TABLE sizes (id INTEGER PRIMARY KEY)");
  expect([added.status, Object.keys(read().tables).sort()]).toEqual([0, ["sizes", "tags"]]);
});

test("a summary goes with its table, in every role, and check calls that drift", async () => {
  const { db, command, update, read } = await setUp(withoutQueries + HEIRS);
  writeSqlite("DROP TABLE votes", db);
  expect(await command("check")).toMatchObject({ status: 1, stdout: expect.stringContaining('no table "votes"') });
  expect(await update("")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/poll +removed +it sums up votes/),
  });
  expect(Object.keys(read().summaries)).toEqual(["pay"]);
  expect((await command("check")).status).toBe(0);
});

test("a summary follows its table to a new name", async () => {
  const { update, read } = await setUp(
    POLICY + HEIRS.replace("poll: null }", "poll: null }, queries: { results: null }"),
  );
  expect(await update("ALTER TABLE votes RENAME TO ballots")).toMatchObject({ status: 0, stderr: "" });
  expect([read().summaries.poll.from, read().tables.ballots]).toEqual(["ballots", undefined]);
  expect(read().roles.narrow.summaries).toEqual({ poll: { min_group: 9 } });
});

test("a measure goes with its column", async () => {
  const { update, read } = await setUp(POLICY);
  expect((await update("ALTER TABLE staff DROP pay; ALTER TABLE votes DROP weight")).status).toBe(0);
  expect([read().summaries.pay.measures, read().summaries.poll.measures]).toEqual([{ bonuses: { sum: "extra" } }, {}]);
});

test.each([
  ["staff", "team"],
  ["votes", "voter"],
])("nothing is changed when %s loses %s, which decides groups or persons", async (table, column) => {
  const { update, text } = await setUp(POLICY);
  const before = text();
  const { status, stderr } = await update(`ALTER TABLE ${table} DROP ${column}`);
  expect([status, text()]).toEqual([2, before]);
  expect(stderr).toMatch(new RegExp(`summaries.*no column "${column}"`));
});

test("a look-up of a lost column is reported with its line", async () => {
  const { update } = await setUp(POLICY);
  const { status, stderr } = await update("ALTER TABLE guests ADD n INT; ALTER TABLE guests DROP email");
  expect([status, stderr]).toEqual([
    2,
    expect.stringMatching(/policy.yaml:\d+: queries.guest.parameters.a.pseudonym_of/),
  ]);
});
