import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { connect, run } from "../support/command.ts";
import { tempFolder, writeSqlite } from "../support/files.ts";

const DATABASE = `
  CREATE TABLE categories (id INTEGER PRIMARY KEY, name TEXT);
  INSERT INTO categories VALUES (1, 'Tea');
  CREATE TABLE genders (id INTEGER PRIMARY KEY);
  CREATE TABLE customers (email TEXT PRIMARY KEY, name TEXT, c7 TEXT, country TEXT, gender_id INT REFERENCES genders,
    shout TEXT AS (upper(name)));
  INSERT INTO customers VALUES ('SECRET@example.org', 'SECRET', 'SECRET', 'Peru', 1), ('SECRET@example.com', 'SECRET', '', 'Chad', 2);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, buyer TEXT REFERENCES customers, category_id INT REFERENCES categories, total REAL);
  INSERT INTO orders VALUES (1, 'SECRET@example.org', 1, 10), (2, 'SECRET@example.org', 1, 5), (3, 'SECRET@example.com', 1, 2);
  CREATE TABLE sessions (id TEXT PRIMARY KEY);
  CREATE VIEW "mailing
  tables: {}" AS SELECT email AS status FROM customers;
  CREATE TABLE "[a]/b: #c" ("null" INT, "2024" INT, "Représentant's Address" TEXT, "__proto__" TEXT, "x
  y" INT);`;

function newDatabase(sql = DATABASE) {
  const cwd = tempFolder();
  writeSqlite(sql, join(cwd, "my shop.db"));
  return { cwd, init: (...args) => run(["init", "--db", "my shop.db", ...args], { cwd }) };
}

describe.each(["policy.yaml", "deep/policy.json"])("the unedited draft %s", (name) => {
  let file, outcome;
  beforeAll(async () => {
    const { cwd, init } = newDatabase();
    file = join(cwd, name);
    outcome = await init(...(name === "policy.yaml" ? [] : ["--out", name]));
  });

  test("holds no value, and neither does what init prints", () => {
    expect(outcome).toMatchObject({ status: 0, stderr: "" });
    expect(readFileSync(file, "utf8") + outcome.stdout).not.toMatch(/SECRET|Peru|Tea/);
  });

  test("passes check without a warning", async () => {
    const { status, stdout } = await run(["check", "--policy", file, "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({ warnings: [], roles: [{ warnings: [] }] });
    expect(status).toBe(0);
  });

  test("serves from any folder, joins through a masked key and gives nobody away", async () => {
    const { call } = await connect(["--policy", file]);
    const sales = await call("execute_safe_query", {
      query: `SELECT country, k.name, sum(total) FROM orders JOIN customers ON email = buyer
        JOIN categories k ON k.id = category_id GROUP BY 1, 2 ORDER BY 1`,
    });
    expect(sales.data.rows).toEqual([
      ["Chad", "Tea", 2],
      ["Peru", "Tea", 15],
    ]);
    const { tables } = (await call("inspect_schema")).data;
    expect(tables.map(({ name }) => name)).toEqual(["[a]/b: #c", "categories", "customers", "genders", "orders"]);
    for (const { name } of tables) {
      const reply = await call("execute_safe_query", { query: `SELECT * FROM "${name}"` });
      expect(reply.ok).toBe(true);
      expect(JSON.stringify(reply)).not.toContain("SECRET");
    }
  });

  test("points editors at a schema on this machine", () => {
    const [url] = /file:[^"\n]+/.exec(readFileSync(file, "utf8"));
    expect(JSON.parse(readFileSync(fileURLToPath(url), "utf8")).properties).toHaveProperty("tables");
  });

  test.skipIf(process.platform === "win32")("has a key that only its owner can read", () => {
    expect(statSync(join(file, "../pseudonym.key")).mode & 0o777).toBe(0o600);
  });
});

test("the reason stands beside each column, and --json gives the same", async () => {
  const { cwd, init } = newDatabase();
  const { steps } = JSON.parse((await init("--json")).stdout);
  const reason = "e-mail address, by its name";
  expect(steps).toContainEqual({
    table: "customers",
    column: "email",
    action: "added",
    shows: "pseudonym(folded)",
    reason,
  });
  expect(readFileSync(join(cwd, "policy.yaml"), "utf8")).toMatch(
    new RegExp(`email: { pseudonym: folded } +# ${reason}\n`),
  );
});

test("init overwrites neither a policy nor a key", async () => {
  const { cwd, init } = newDatabase();
  for (const name of ["policy.yaml", "pseudonym.key"]) writeFileSync(join(cwd, name), "mine");
  expect(await init()).toMatchObject({ status: 2, stderr: expect.stringContaining("init --update") });
  expect((await init("--out", "second.yaml")).status).toBe(0);
  for (const name of ["policy.yaml", "pseudonym.key"]) expect(readFileSync(join(cwd, name), "utf8")).toBe("mine");
});

test.each([
  ["no database is named", [], "Pass --db"],
  ["the file is missing", ["--db", "nothing.db"], "nothing.db"],
  ["there is nothing to list", ["--db", "my shop.db"], "sessions: sessions or credentials"],
  ["there is no policy to update", ["--update"], "cannot read the policy"],
])("init writes nothing when %s", async (_, args, cause) => {
  const { cwd } = newDatabase("CREATE TABLE sessions (id TEXT)");
  expect(await run(["init", ...args], { cwd })).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
  expect(["policy.yaml", "pseudonym.key", "nothing.db"].filter((name) => existsSync(join(cwd, name)))).toEqual([]);
});

test("a table that cannot be read is left out, and the rest is drafted", async () => {
  const { cwd, init } = newDatabase(`
    CREATE TABLE orders (id INTEGER PRIMARY KEY);
    CREATE TABLE terms (code TEXT COLLATE NOCASE PRIMARY KEY) WITHOUT ROWID;`);
  // As if written by a program with a collation of its own.
  const file = join(cwd, "my shop.db");
  writeFileSync(file, readFileSync(file, "latin1").replace("NOCASE", "CUSTOM"), "latin1");
  const { steps } = JSON.parse((await init("--json")).stdout);
  expect(steps.map(({ table, action }) => [table, action])).toEqual([
    ["orders", "added"],
    ["terms", "left out"],
  ]);
});
