import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { run } from "../support/command.ts";
import { tempFolder, writePolicy, writeSqlite } from "../support/files.ts";
import { KEY, open } from "../support/gateway.ts";
import { describePostgres, PASSWORD, sharedPostgres, writePostgres } from "../support/postgres.ts";
import { report } from "../support/report.ts";

const peopleIn = (city, more = "") => `CREATE TABLE people (id INTEGER PRIMARY KEY, city TEXT, email TEXT);
  INSERT INTO people VALUES (1, '${city}', 'ada@${city}.example'), (2, '${city}', 'bob@${city}.example'); ${more}`;
const LEAK = "CREATE VIEW leak AS SELECT id, upper(email) AS shout FROM people;";
const folder = tempFolder();
const leeds = writeSqlite(peopleIn("leeds", "CREATE TABLE only_in_leeds (id)"), join(folder, "leeds.db"));
const york = writeSqlite(peopleIn("york", LEAK), join(folder, "york.db"));
const tables = { people: { public_columns: ["id", "city"], masks: { email: "pseudonym" } } };
const plainTables = { people: { public_columns: ["id", "city"] } };
const env = { MCP_PSEUDONYM_KEY: KEY, HOME: tempFolder() };
const variable = (name) => `\${${name}}`;
const CITY = "SELECT DISTINCT city FROM people";

/** The top level has rules and no database. */
const TENANTS = {
  tables,
  roles: { north: { extends: "base", database: leeds }, south: { extends: "base", database: york } },
};
const command = (policy, args, more) => run([...args, "--policy", writePolicy(policy)], { env: { ...env, ...more } });

describe("query", () => {
  test("reads the role's own database, and says that --db is not used", async () => {
    const { stdout, stderr } = await command(TENANTS, ["query", CITY, "--json", "--role", "south", "--db", leeds]);
    expect(JSON.parse(stdout).data.rows).toEqual([["york"]]);
    expect(stderr).toContain("--db (MCP_DB_PATH) is not used: role south has its own");
  });

  test("without a role reads --db, and no role's database in its place", async () => {
    const given = await command(TENANTS, ["query", CITY, "--json", "--db", york]);
    expect([JSON.parse(given.stdout).data.rows, given.stderr]).toEqual([[["york"]], ""]);
    expect(await command(TENANTS, ["query", CITY])).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/No database.*--role/),
    });
  });
});

test.each([[["query", CITY]], [["prove"]], [["connect", "cursor"]], [["token", "create", "--subject", "ada"]]])(
  "%j works while other roles' databases are missing",
  async (args) => {
    const roles = {
      gone: { tables, database: "gone.db" },
      unset: { tables, database: variable("NOT_SET") },
      north: { tables, database: leeds },
    };
    const { status, stderr } = await command({ roles }, [...args, "--role", "north"]);
    expect([status, stderr]).toEqual([0, expect.not.stringMatching(/gone|NOT_SET/)]);
  },
);

describe("reveal", () => {
  const reveal = (policy, value, ...args) => command(policy, ["reveal", "people.email", "--reverse", value, ...args]);

  test("looks in the role's database", async () => {
    expect((await reveal(TENANTS, "ada@york.example", "--role", "south")).stdout).toMatch(/^[0-9a-f]{16}\n$/);
    expect((await reveal(TENANTS, "ada@york.example", "--role", "north")).status).toBe(1);
  });

  test("needs a role only if several databases have the column, and the top level's does not", async () => {
    expect(await reveal(TENANTS, "ada@york.example")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("--role: north, south"),
    });
    const roles = { north: { tables: plainTables, database: leeds }, south: { tables, database: york } };
    expect((await reveal({ roles }, "ada@york.example")).status).toBe(0);
    expect(await reveal({ ...TENANTS, database: york }, "ada@york.example")).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("top level's database only"),
    });
  });
});

const leaking = (database) => ({
  database: leeds,
  roles: { south: { database, tables: { ...plainTables, leak: { public_columns: "all" } } } },
});

test("prove fails on a leaking view in the role's own database", async () => {
  const { status, stdout } = await command({ ...leaking(york), schema: "app" }, ["prove", "--role", "south"]);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/FAIL.*leak/s)]);
});

test("connect asks for the variables of the role's database, and writes nothing of another's", async () => {
  const roles = { north: { tables: plainTables, database: variable("NORTH_DB") }, south: { tables: plainTables } };
  const args = ["connect", "cursor", "--role", "north", "--db", "postgres://me:pw@/shop", "--password-command", "mint"];
  const { status, stdout } = await command({ database: variable("TOP_DB"), roles }, args, {
    NORTH_DB: leeds,
    PGSSLMODE: "require",
  });
  expect([status, stdout]).toEqual([0, expect.stringContaining("NORTH_DB")]);
  expect(stdout).not.toMatch(/TOP_DB|PG[A-Z]|postgres:|mint/);
});

test("token create reads a filter in the dialect of the role's database", async () => {
  const filtered = { people: { public_columns: ["id"], rows: "city::text = :city" } };
  const policy = { database: leeds, roles: { south: { database: "postgres://me@/shop", tables: filtered } } };
  const args = ["token", "create", "--subject", "ada", "--role", "south", "--var", "city=york"];
  expect((await command(policy, args)).status).toBe(0);
});

describe("report", () => {
  test("holds each role against its own database, and says which", async () => {
    const { texts, page } = await report(writePolicy({ ...TENANTS, tables: plainTables }));
    expect(texts("h1")).toEqual(["What an assistant can see of 2 databases"]);
    expect(texts("#role-0")[0]).toMatch(/^north Reads leeds\.db\..*Invisible to the assistant: only_in_leeds T/);
    expect(texts("#role-1")[0]).toMatch(/^south Reads york\.db\..*Invisible to the assistant: leak T/);
    expect(texts("#matrix h3")).toEqual(["In leeds.db", "In york.db"]);
    expect(page).not.toContain(folder);
  });

  test("words `via`, says where a rule comes from, and counts under the filters that need no variable", async () => {
    const database = writeSqlite(`CREATE TABLE topics (id INTEGER PRIMARY KEY, team TEXT);
      CREATE TABLE customers (id INTEGER PRIMARY KEY, topic_id INTEGER REFERENCES topics, age INTEGER, nick TEXT);
      INSERT INTO topics VALUES (1, 'SECRET'), (2, 'b');
      INSERT INTO customers VALUES (1, 1, 30, 'a'), (2, 1, 31, 'b'), (3, 2, 32, 'c');`);
    const policy = {
      database,
      mask_by_name: { "nick*": "hide" },
      tables: {
        topics: { public_columns: ["id"], rows: "team = 'SECRET'" },
        customers: { public_columns: "all", rows: { via: "topic_id" } },
      },
      roles: { own: { extends: "base", tables: { customers: { rows: "age > :least" } } } },
    };
    const { rows, page } = await report(writePolicy(policy), "--role", "own");
    const [, filters] = rows(".exposure")
      .map(([head]) => head)
      .sort()
      .reverse();
    expect(filters).toBe(
      "customersrows whose topic_id leads to a visible row of topics, from base and rows where age > :least",
    );
    expect(page).toContain("Decided by: mask_by_name nick*, from base");
    expect(page).not.toMatch(/SECRET|IN \(SELECT/);
    expect(rows(".singled-out")[0]).toContain("2 of 2");
  });
});

describePostgres("with a role on a server", () => {
  test("prove fails on a leaking view there", async () => {
    const policy = leaking(await writePostgres(peopleIn("paris", LEAK)));
    const scratch = (await sharedPostgres()).urlOf("postgres");
    const { status, stdout } = await command(policy, ["prove", "--role", "south", "--scratch", scratch]);
    expect([status, stdout]).toEqual([1, expect.stringMatching(/FAIL.*leak/s)]);
  });

  test("advice says which database it is about, without the password, and the report shows no URL", async () => {
    const url = await writePostgres(peopleIn("paris"));
    const policy = {
      roles: { north: { tables: plainTables, database: leeds }, south: { tables: plainTables, database: url } },
    };
    const { gateway, policyFile } = await open(undefined, policy);
    const advice = await gateway.owner.advise(await gateway.owner.views());
    expect(advice[0]).toBe(`For ${url.replace(`:${PASSWORD}`, "")}:`);
    const { findings, page } = await report(policyFile);
    expect(findings.find(({ title }) => title.includes("more rights")).roles).toEqual(["south"]);
    expect(page).not.toMatch(new RegExp(`postgres://|${PASSWORD}`));
  });
});
