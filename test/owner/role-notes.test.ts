import { expect, test } from "vitest";
import { run } from "../support/command.ts";
import { rows } from "../support/draft.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";
import { KEY } from "../support/gateway.ts";
import { report } from "../support/report.ts";

const database = writeSqlite(`
  CREATE TABLE staff (id INTEGER PRIMARY KEY, email TEXT, team TEXT, pay INT, remark TEXT, extra TEXT);
  ${rows("staff", 20, "i, i || '@example.org', 'team ' || (i % 2), i, 'SECRET', '{}'")}
  CREATE TABLE visits (id INTEGER PRIMARY KEY, patient INT, ward TEXT); ${rows("visits", 20, "i, i % 7, 'SECRET'")}`);
const policy = writePolicy({
  database,
  tables: {
    staff: {
      public_columns: ["id", "team"],
      masks: { email: { pseudonym: "folded" }, remark: "scrub", extra: { json_keys: ["plan"] } },
    },
  },
  summaries: {
    employees: { from: "staff", by: ["team"], measures: { average: { avg: "pay" } } },
    wards: {
      ...{ from: "visits", by: ["is_closed"], computed: { is_closed: "ward = 'SECRET'" } },
      ...{ measures: { stays: { count: "*" } }, person: "patient", min_group: 3, rows: "id > 1" },
    },
  },
  queries: {
    who: { sql: "SELECT id FROM staff WHERE email = :a", parameters: { a: { pseudonym_of: "staff.email" } } },
  },
  roles: { guest: { extends: "base", limits: { max_lookups_per_hour: 1 } } },
});
const command = (...args) => run([...args, "--policy", policy], { env: { MCP_PSEUDONYM_KEY: KEY } });

const NOTES = [
  /employees is a summary of the real values in staff, grouped by team\..*average \(avg of pay\).*Each row of staff counts as a person.*at least 5 people/,
  /wards .* in visits, grouped by is_closed \(ward = .*stays \(count of rows\).*Each value of patient counts as a person.*at least 3 people/,
  /test guesses at staff.email through who.*60 values an hour/,
  /out of staff.remark\. Names stay/,
  /staff.extra shows all that is stored under plan/,
].map((note) => expect.stringMatching(note));

test("check says what each rule gives away, and counts no summary as public", async () => {
  const { status, stdout } = await command("check");
  expect([status, stdout.match(/^Note: .*/gm).slice(0, 5)]).toEqual([0, NOTES]);
  expect(stdout).toContain("Tables: 1. Columns: 2 public, 3 masked, 1 hidden. Summaries: 2.");
  expect(stdout).toContain("Rows of visits in wards: only where id > 1");
  expect(stdout).toMatch(/employees +average +numeric +summary/);
  expect(stdout).not.toContain("Warning");
});

test("--risky says each once, and names the roles that differ", async () => {
  const { stdout } = await command("check", "--risky");
  expect(stdout.match(/^Note.*/gm)).toEqual([
    ...NOTES,
    expect.stringMatching(/^Note for role guest: .*1 value an hour/),
  ]);
  expect(JSON.parse((await command("check", "--risky", "--json")).stdout).roles[0].notes).toEqual(NOTES);
});

test("--json has the same as data", async () => {
  const [{ tables, ...role }] = JSON.parse((await command("check", "--json")).stdout).roles;
  const lookups = [{ query: "who", parameter: "a", column: "staff.email" }];
  expect(role).toMatchObject({ lookups, max_lookups_per_hour: 60, notes: NOTES, warnings: [] });
  const [employees, staff, wards] = tables;
  expect(employees.summary).toMatchObject({ person: ["id"], each_row_is_a_person: true, min_group: 5 });
  expect(wards.summary).toEqual({
    ...{ from: "visits", by: ["is_closed"], computed: { is_closed: "ward = 'SECRET'" } },
    ...{ measures: [{ name: "stays", aggregate: "count", column: "*" }] },
    ...{ person: ["patient"], each_row_is_a_person: false, min_group: 3 },
  });
  expect(staff.columns.find(({ name }) => name === "pay")).toMatchObject({
    shows: "hide",
    feeds: ["employees.average"],
  });
});

test("a server does not repeat the notes", async () => {
  expect(await command("query", "SELECT 1")).toMatchObject({ status: 0, stderr: "" });
});

test("the report shows summaries apart from public columns and from people, and what feeds them", async () => {
  const { page, texts, rows } = await report(policy);
  expect(page).not.toContain("SECRET");
  // What scrub leaves is in its finding's title, so only the column is listed.
  expect(texts(".findings li li")).toEqual(expect.arrayContaining(NOTES.with(3, "staff.remark")));
  expect(rows("#role-0 .exposure")).toEqual([
    ["staff", "id team", expect.stringContaining("remark scrub"), "pay feeds employees.average"],
  ]);
  expect(rows("#role-0 .summaries")).toEqual([
    ["employees", "staff", "team", "average avg of pay", "5, each row as one"],
    ["wardsrows where id > ?", "visits", "is_closed", "stays count of rows", "3, each patient as one"],
  ]);
  expect(texts("#role-0 .counts")[0]).toMatch(/^1 of 2 tables visible, 2 public columns/);
  expect(texts("#role-0 .diagram .public title")).toEqual(["id: public", "team: public"]);
  const asides = texts("#role-0 p.aside").join("\n");
  expect(asides).toContain("Read only through a summary: visits");
  expect(asides + rows("#role-0 .singled-out")).not.toMatch(/employees|wards|Invisible/);
});
