import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { run } from "../support/command.ts";
import { tempFolder, writeSqlite } from "../support/files.ts";

const DATABASE = `
  CREATE TABLE customers (id INTEGER PRIMARY KEY, email TEXT, tier TEXT, city TEXT, fax TEXT, score INT, country TEXT);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INT REFERENCES customers, total REAL, status TEXT);
  CREATE TABLE margins (id INTEGER PRIMARY KEY, rate REAL);
  CREATE TABLE bonuses (year INT, rate REAL);
  CREATE TABLE legacy (old_id INT);`;

/** Runs `migration`, then `init --update`. The policy is the text given, or the draft after `edit`. */
async function migrate(policy, migration) {
  const cwd = tempFolder();
  const db = writeSqlite(DATABASE, join(cwd, "data.db"));
  const file = join(cwd, "policy.yaml");
  if (typeof policy === "function") await run(["init", "--db", db], { cwd });
  const before = typeof policy === "function" ? policy(readFileSync(file, "utf8")) : policy;
  writeFileSync(file, before);
  writeSqlite(migration, db);
  const update = () => run(["init", "--update", "--db", db], { cwd });
  const outcome = await update();
  const checked = await run(["check", "--policy", file, "--db", db, "--json"]);
  const { roles, warnings } = JSON.parse(checked.stdout || '{"roles": []}');
  const shows = (column, role = null) => {
    const [table, name] = column.split(".");
    const { tables } = roles.find((each) => each.role === role);
    return tables.find((each) => each.name === table)?.columns.find((each) => each.name === name)?.shows ?? "invisible";
  };
  return { ...outcome, before, read: () => readFileSync(file, "utf8"), shows, update, warnings };
}

describe("a draft that its owner edited, saved with a byte-order mark and CRLF", () => {
  const edit = (draft) =>
    `\uFEFF${draft}`
      .replace(/(?<!")\b(city|score)\b,?/g, "")
      .replace(/ {2}(margins|bonuses):\n( {4}.*\n)+/g, "")
      .replace("email: { pseudonym: folded }", "email: email_domain # Zoë's choice")
      .replace("fax: hide", "fax: hide # ask legal")
      .replace("  orders:\n", "  # money\n  orders:\n    descriptions: { status: 'as billed' }\n")
      .replaceAll("\n", "\r\n");
  let result;
  beforeAll(async () => {
    result = await migrate(
      edit,
      `ALTER TABLE customers DROP fax; ALTER TABLE customers RENAME score TO points; DROP TABLE legacy;
      ALTER TABLE customers ADD plan TEXT; ALTER TABLE customers ADD phone TEXT;
      ALTER TABLE orders RENAME TO purchases; ALTER TABLE bonuses RENAME TO rewards;
      CREATE TABLE products (product_id INTEGER PRIMARY KEY, name TEXT, buyer_email TEXT REFERENCES customers (email));
      CREATE TABLE api_tokens (token_id INT); CREATE VIEW towns AS SELECT city FROM customers;`,
    );
  });

  test.each([
    ["a new harmless column is shown", "customers.plan", "public"],
    ["a new sensitive one is not", "customers.phone", "hide"],
    ["a new table is drafted", "products.name", "public"],
    ["its reference shows no more than the owner's mask", "products.buyer_email", "hide"],
    ["the owner's mask stays", "customers.email", "email_domain"],
    ["a column that the owner took out stays out", "customers.city", "hide"],
    ["also under a new name", "customers.points", "hide"],
    ["also through a new view", "towns.city", "invisible"],
    ["a table that the owner took out stays out", "margins.rate", "invisible"],
    ["also under a new name", "rewards.rate", "invisible"],
    ["a renamed table keeps its rules", "purchases.total", "public"],
    ["new credentials are left out", "api_tokens.token_id", "invisible"],
  ])("%s: %s", (_, column, shows) => {
    expect(result.shows(column)).toBe(shows);
  });

  test("keeps every line of the owner's, the mark and the line ends", () => {
    expect(result).toMatchObject({ status: 0, stderr: "" });
    const text = result.read();
    const lines = result.before.split("\r\n").filter((line) => !/^# seen|orders:/.test(line));
    // A list that grows hands its closing bracket to the new last line.
    const bare = (written) => written.replace(/[\s,\]]/g, "");
    expect(lines.filter((line) => !bare(text).includes(bare(line)))).toEqual([]);
    expect(text).toContain("# fax: hide # ask legal");
    expect(text).toMatch(/^\uFEFF/);
    expect(text).not.toMatch(/[^\r]\n/);
  });

  test("says what it did, and a second run changes nothing", async () => {
    expect(result.stdout).toMatch(/customers\.fax +removed/);
    const text = result.read();
    expect((await result.update()).stdout).toContain("is up to date");
    expect(result.read()).toBe(text);
  });
});

const NEW = "ALTER TABLE orders ADD tax REAL; ALTER TABLE orders ADD iban TEXT; CREATE TABLE items (item_id INT);";

test("a policy written by hand is never widened, and JSON stays JSON", async () => {
  const policy = { tables: { orders: { public_columns: ["id", "status"] } }, denied_tables: ["legacy"] };
  const { read, stdout } = await migrate(
    JSON.stringify(policy),
    `${NEW} ALTER TABLE orders DROP status; DROP TABLE legacy`,
  );
  const masks = { customer_id: "hide", total: "hide", tax: "hide", iban: "hide" };
  expect(JSON.parse(read())).toEqual({ tables: { orders: { public_columns: ["id"], masks } }, denied_tables: [] });
  expect(stdout).toMatch(/items +left out/);
});

test("a role follows losses but gains nothing, and `all` does not let a new sensitive column through", async () => {
  const roles = `roles:
  few: { tables: { orders: { public_columns: [id, status] } } }
  most: { tables: { orders: { public_columns: all, allow_sensitive: all } } }\n`;
  const { shows } = await migrate((draft) => draft + roles, `${NEW} ALTER TABLE orders DROP total`);
  expect([shows("orders.tax"), shows("items.item_id")]).toEqual(["public", "public"]);
  expect([shows("orders.tax", "few"), shows("items.item_id", "few")]).toEqual(["hide", "invisible"]);
  expect([shows("orders.tax", "most"), shows("orders.iban", "most")]).toEqual(["public", "hide"]);
});

test("what follows the list of seen tables survives mixed line ends", async () => {
  const { read } = await migrate((draft) => `# mine\r\n${draft}limits: { max_rows: 5 }\n`, NEW);
  expect(read()).toMatch(/^# seen: \["items".*\r\nlimits: \{ max_rows: 5 \}\n$/m);
});

test("where rows are filtered, a new table is left to the owner", async () => {
  const { shows, stdout } = await migrate((draft) => draft.replace("  orders:\n", "$&    rows: total > 0\n"), NEW);
  expect(shows("items.item_id")).toBe("invisible");
  expect(stdout).toContain("may need a row filter");
});

test("the first pseudonym brings a key", async () => {
  const withoutKey = (draft) =>
    draft.replace(/^pseudonym_key_file.*\n/m, "").replace("email: { pseudonym: folded }", "email: hide");
  const { shows, warnings } = await migrate(withoutKey, "ALTER TABLE orders ADD email TEXT");
  expect([shows("orders.email"), warnings]).toEqual(["pseudonym(folded)", []]);
});

test("a filter on a column that is gone is reported, and not dropped", async () => {
  const policy = "tables:\n  orders:\n    public_columns: [id]\n    rows: status = 'paid'\n";
  const { status, stderr, read } = await migrate(policy, "ALTER TABLE orders DROP status");
  expect([status, stderr]).toEqual([2, expect.stringContaining("policy.yaml:4: tables.orders.rows")]);
  expect(read()).toContain("    rows: status = 'paid'\n");
});

test.each([
  ["another database", "tables: { films: { public_columns: [id] } }", "none of the policy's tables"],
  ["the open form", "denied_tables: [legacy]", "open form"],
  ["a damaged list", "tables: { orders: {} }\n# seen: [orders", 'policy.yaml:2: this "seen" line is damaged'],
])("%s is refused and the file left alone", async (_, policy, cause) => {
  const { status, stderr, read } = await migrate(policy, NEW);
  expect([status, stderr, read()]).toEqual([2, expect.stringContaining(cause), policy]);
});

describe("a policy is not called up to date", () => {
  const ROLES = "roles:\n  few: { tables: { orders: { public_columns: [id] } }, denied_tables: [legacy] }\n";
  const withSeenLines = (policy) => (draft) => policy + draft.slice(draft.indexOf("# seen:"));

  test("when it holds only roles and meets a new table, which is reported once and given to none", async () => {
    const { stdout, shows, update } = await migrate(withSeenLines(ROLES), "CREATE TABLE items (item_id INT)");
    expect(stdout.match(/^\w+(?= +left out)/gm)).toEqual(["items"]);
    expect(stdout).not.toContain("up to date");
    expect(shows("items.item_id", "few")).toBe("invisible");
    expect((await update()).stdout).toContain("is up to date");
  });

  test("when it holds only roles and has no record of what is new", async () => {
    const { stdout } = await migrate(ROLES, "CREATE TABLE items (item_id INT)");
    expect(stdout.match(/^\w+(?= +left out)/gm).toSorted()).toEqual(["bonuses", "customers", "items", "margins"]);
  });

  test("when a column may have become public unseen", async () => {
    const policy = "tables: { orders: { public_columns: all } }\ndenied_tables: [customers, margins, bonuses, legacy]";
    const { stdout } = await migrate(policy, "ALTER TABLE orders ADD tax REAL");
    expect(stdout).toContain("Any new column of orders is public");
    expect(stdout).not.toContain("up to date");
  });

  test("when its pin refuses every call", async () => {
    const { stdout } = await migrate((draft) => `${draft}fingerprint: ${"a".repeat(64)}\n`, "");
    expect(stdout).toMatch(/Calls without a role are refused: the pin differs[\s\S]*covers structure only/);
    expect(stdout).not.toContain("up to date");
  });

  test("when its own SQL is broken", async () => {
    const edit = (draft) => draft.replace("  orders:\n", "$&    rows: id IN (SELECT gone FROM legacy)\n");
    expect(await migrate(edit, "")).toMatchObject({ status: 2, stdout: "" });
  });
});
