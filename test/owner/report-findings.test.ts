import { existsSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { FINDING_KINDS, SEVERITIES } from "../../src/owner/report/findings/kinds.ts";
import { run } from "../support/command.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";
import { report } from "../support/report.ts";

const database = writeSqlite(`
  CREATE TABLE customers (id INTEGER PRIMARY KEY, email TEXT, notes TEXT, status TEXT, salary INTEGER, settings JSON);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, total INTEGER);
  CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, category TEXT);
  CREATE TABLE vault (id INTEGER PRIMARY KEY, password TEXT);
  CREATE VIEW contacts AS SELECT email AS kind FROM customers;
  INSERT INTO customers VALUES (1, 'SECRET@example.org', 'SECRET', 'open', 10, '{}'), (2, 'SECRET@example.org', 'SECRET', 'open', 10, '{}');
  INSERT INTO products VALUES (1, 'Desk lamp', 'SECRET@example.org')`);
const ID = { public_columns: ["id"] };
const shows = (column) => ({ public_columns: ["id", column], allow_sensitive: [column] });
const pay = { from: "customers", by: ["status"], measures: { average: { avg: "salary" } } };
const titleOf = (kind) => FINDING_KINDS[kind].title;

describe("findings", () => {
  /** Each is a role of that name, with what the finding must name. */
  const CASES = [
    ["public secret", "high", "customers.email: e-mail address", { tables: { customers: shows("email") } }],
    [
      "mask undone",
      "high",
      "contacts reads masked customers.email",
      { tables: { customers: ID, contacts: { public_columns: "all" } } },
    ],
    [
      "filter undone",
      "high",
      "orders has no row filter",
      { tables: { customers: { ...ID, rows: "id = 1" }, orders: { public_columns: "all" } } },
    ],
    [
      "subtraction",
      "high",
      "rest on customers.salary",
      { tables: { orders: ID }, summaries: { pay, all_pay: { ...pay, by: [] } } },
    ],
    ["drift", "high", "drift", { tables: { orders: ID }, fingerprint: "a".repeat(64) }],
    ["public in doubt", "medium", "customers.notes: free text", { tables: { customers: shows("notes") } }],
    [
      "singles out",
      "medium",
      "customers.twice: enough to set 2 of 2 rows",
      { tables: { customers: { computed: { twice: "id * 2" } } } },
    ],
    [
      "computed from masked",
      "medium",
      "customers.is_ada: reads email, as email = ?",
      { tables: { customers: { computed: { is_ada: "email = 'SECRET'" } } } },
    ],
    [
      "behind a view",
      "medium",
      "customers.email: through contacts",
      { tables: { contacts: { public_columns: "all" } } },
    ],
    ["scrub", "medium", "customers.notes", { tables: { customers: { masks: { notes: "scrub" } } } }],
    [
      "look-up",
      "medium",
      "test guesses at customers.email through find",
      {
        tables: { customers: { masks: { email: "pseudonym" } } },
        queries: {
          find: {
            description: "Finds one.",
            sql: "SELECT 1 FROM customers WHERE email = :address",
            parameters: { address: { pseudonym_of: "customers.email" } },
          },
        },
      },
    ],
    [
      "filter in doubt",
      "medium",
      "every row of products",
      { tables: { customers: { ...ID, rows: "id = 1" }, products: ID } },
    ],
    ["idle rule", "medium", '"emial" in mask_by_name', { tables: { orders: ID }, mask_by_name: { emial: "hide" } }],
    [
      "json_keys",
      "low",
      "stored under plan",
      { tables: { customers: { masks: { settings: { json_keys: ["plan"] } } } } },
    ],
    ["summary", "low", "at least 5 people", { tables: { orders: ID }, summaries: { pay } }],
    ["public name", "low", "products.name", { tables: { products: shows("name") } }],
    ["shows less", "low", "customers.email is NULL", { tables: { customers: { public_columns: ["email"] } } }],
  ];
  let shared;
  const everyCase = () => {
    shared ??= report(
      writePolicy({ database, roles: Object.fromEntries(CASES.map(([kind, , , role]) => [kind, role])) }),
    );
    return shared;
  };

  test.each(CASES)("%s is %s, names its role and says: %s", async (kind, severity, detail) => {
    const finding = (await everyCase()).findings.find(({ title }) => title === titleOf(kind));
    expect(finding).toMatchObject({
      severity,
      roles: expect.arrayContaining([kind]),
      text: expect.stringContaining(detail),
    });
    expect(finding.roles.length).toBeLessThan(4);
  });

  test("come first, worst first, each with what to do and with no value", async () => {
    const { findings, texts, page } = await everyCase();
    const ranks = findings.map(({ severity }) => SEVERITIES.indexOf(severity));
    expect(ranks).toEqual(ranks.toSorted());
    expect(findings.filter(({ text }) => !/What to do: \w/.test(text))).toEqual([]);
    expect(texts("h2").map((text) => text.split(" ")[0])).toEqual([
      "Findings",
      "Who",
      "What",
      "Calls",
      "Each",
      "Sign-off",
    ]);
    expect(page).not.toContain("SECRET");
  });

  test("a harmless name does not excuse a column whose sample holds an address", async () => {
    const { findings, page } = await report(
      writePolicy({ database, tables: { products: { public_columns: ["category"] } } }),
    );
    expect(findings[0].details).toEqual(["products.category: e-mail address, by its values"]);
    expect(page).not.toContain("SECRET");
  });

  test("the open form is a high one", async () => {
    const { findings } = await report(writePolicy({ database, masked_columns: { customers: ["email"] } }));
    expect(findings).toContainEqual(expect.objectContaining({ severity: "high", title: titleOf("open form") }));
  });

  test("300 tables that two roles expose alike are one finding, with each column once", async () => {
    const names = Array.from({ length: 300 }, (_, at) => `t${at}`);
    const many = writeSqlite(
      names.map((name) => `CREATE TABLE ${name} (id INTEGER PRIMARY KEY, email TEXT);`).join(""),
    );
    const tables = Object.fromEntries(names.map((name) => [name, shows("email")]));
    const { findings, texts } = await report(
      writePolicy({ database: many, tables, roles: { same: { extends: "base" } } }),
    );
    expect(findings.filter(({ severity }) => severity === "high")).toHaveLength(1);
    expect(texts(".findings summary")[0]).toBe("t0.email, t1.email and 298 more every role");
    expect(findings[0].details.join().match(/t\d+\.email/g)).toHaveLength(300);
    expect(texts("#matrix > .matrix tbody tr")).toHaveLength(20);
    expect(texts("#matrix .matrix tbody tr")).toHaveLength(300);
  });
});

describe("the matrix", async () => {
  const roles = {
    support: { tables: { customers: { ...shows("email"), masks: { notes: "scrub" }, rows: "id = :own" } } },
    analyst: { tables: { customers: { masks: { email: "email_domain" }, computed: { is_rich: "salary > 5" } } } },
    finance: { tables: { contacts: { public_columns: "all" } }, summaries: { pay } },
  };
  const { rows, texts } = await report(writePolicy({ database, roles }));

  test("says in words what each role gets, through views, computed columns and summaries too", () => {
    expect(texts(".matrix thead th")).toEqual(["Column", "support", "analyst", "finance"]);
    expect(rows(".matrix").map(([name, ...cells]) => [name.split(" ")[0], ...cells])).toEqual([
      ["customers.email", "public some rows", "masked email_domain", "indirect through contacts"],
      ["customers.salary", "hidden", "indirect through customers.is_rich", "summarised through pay"],
      ["customers.notes", "masked scrub, some rows", "hidden", "no access"],
      ["customers.status", "hidden", "hidden", "summarised through pay"],
      ["customers.id", "public some rows", "hidden", "no access"],
    ]);
  });

  test("lists apart what no role reads, in unlisted tables too", () => {
    expect(texts(".unread li")).toEqual(expect.arrayContaining(["customers: settings", "vault: password"]));
  });

  test("loses no role when there are too many for one table", async () => {
    const names = Array.from({ length: 14 }, (_, at) => `role${at}`);
    const many = Object.fromEntries(
      names.map((name, at) => [name, { tables: { vault: at === 13 ? shows("password") : ID } }]),
    );
    const { texts } = await report(writePolicy({ database, roles: many }));
    expect(texts(".matrix thead th + th")).toEqual(names);
    expect(texts(".matrix td")).toEqual([...Array(13).fill("hidden"), "public"]);
  });
});

test("a box keeps every masked and hidden column of a wide table, and its keys before other public ones", async () => {
  const named = (stem, length) => Array.from({ length }, (_, at) => `${stem}${at}`);
  const [open, masked, hidden] = [named("open", 30), named("masked", 15), named("hidden", 15)];
  const wide = writeSqlite(`CREATE TABLE wide (${[...open, "id INTEGER PRIMARY KEY", ...masked, ...hidden]})`);
  const masks = Object.fromEntries(masked.map((name) => [name, "redact"]));
  const { texts } = await report(
    writePolicy({ database: wide, tables: { wide: { public_columns: [...open, "id"], masks } } }),
  );
  const drawn = ["public", "masked", "hidden"].map((kind) => texts(`.diagram .${kind} > text:not(.note)`));
  expect(drawn).toEqual([[...open.slice(0, 7), "id"], masked, hidden]);
  expect(texts(".diagram .rest")).toEqual(["+ 23 public"]);
});

describe("--compare", () => {
  const policyOf = (customers) =>
    writePolicy({ database, tables: { customers }, roles: { same: { extends: "base" } } });
  const old = policyOf({ public_columns: ["id", "status"], rows: "status = 'SECRET 1'" });
  const now = policyOf({ ...shows("email"), rows: "status = 'SECRET 2'" });

  test.each(["a policy", "saved check --json"])(
    "with %s shows gains first, once for all roles, without values",
    async (kind) => {
      const saved = join(dirname(old), "approved.json");
      writeFileSync(saved, (await run(["check", "--policy", old, "--json"])).stdout);
      const { rows, findings, page } = await report(now, "--compare", kind === "a policy" ? old : saved);
      expect(rows(".changes")).toEqual([
        ["(default) same", "customers", expect.stringMatching(/was status = \? now status = \? They differ/)],
        ["(default) same", "customers.email", "was hidden, now public"],
        ["(default) same", "customers.status", "was public, now hidden"],
      ]);
      expect(findings).toContainEqual(expect.objectContaining({ severity: "high", title: titleOf("gain") }));
      expect(page).not.toContain("SECRET");
      expect(page).not.toContain(dirname(old));
    },
  );

  test("with the same policy finds no gain", async () => {
    const { texts, findings } = await report(now, "--compare", now);
    expect(texts("#changes p")[0]).toBe("No change was found.");
    expect(findings.map(({ title }) => title)).not.toContain(titleOf("gain"));
  });

  test("with a file that is not there writes no page", async () => {
    const out = join(dirname(now), "never.html");
    const { status, stderr } = await run(["report", "--policy", now, "--out", out, "--compare", "missing.yaml"]);
    expect([status, stderr, existsSync(out)]).toEqual([2, expect.stringContaining("missing.yaml"), false]);
  });
});

test("the calls count sensitive columns by role, and show no variable, subject or made-up column", async () => {
  const customers = { ...ID, masks: { email: "email_domain" } };
  const policy = writePolicy({
    database,
    tables: { customers, orders: ID },
    roles: { support: { tables: { customers: shows("email") } } },
  });
  const call = {
    timestamp: "2026-03-01T10:00:00Z",
    tool: "execute_safe_query",
    decision: "allowed",
    tables: ["customers"],
  };
  const read = {
    ...call,
    columns: ["customers.id", "customers.email"],
    subject: "SECRET",
    variables: { own: "SECRET" },
  };
  const lines = [
    read,
    { ...read, role: "support", timestamp: "2026-03-04T10:00:00Z" },
    { ...read, role: "support", columns: ["customers.email", "customers.SECRET"] },
    { ...call, role: "gone", columns: ["contacts.kind"], source_columns: ["customers.email"] },
    { ...read, decision: "denied" },
    call,
    { ...call, tool: "describe_table" },
  ];
  writeFileSync(join(dirname(policy), "audit.log"), lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  const { rows, texts, page } = await report(policy);
  expect(rows(".queried")).toEqual([
    ["customers.email", "4 calls", "support public 2 calls (default) masked 1 call gone 1 call", "2026-03-04"],
  ]);
  expect(texts("#calls p")).toContain("Not counted: 1 answered call for which the log does not name the columns.");
  expect(page).not.toContain("SECRET");
});

test("the audit log is a finding until all of it is chained, and a page without findings says what it left out", async () => {
  const rules = { database, tables: { orders: { public_columns: "all" } } };
  const policy = writePolicy(rules);
  const beside = (name) => join(dirname(policy), name);
  const titles = async () => (await report(policy)).findings.map(({ title }) => title);
  const ask = () => run(["query", "SELECT id FROM orders", "--policy", policy]);
  expect(await titles()).toEqual(["unchained log", "no pin", "no log"].map(titleOf));

  await ask();
  writeFileSync(beside("audit.key"), "k".repeat(64));
  writeFileSync(policy, JSON.stringify({ ...rules, audit_key_file: "audit.key" }));
  await run(["check", "--pin", "--policy", policy]);
  await ask();
  expect((await report(policy)).findings).toMatchObject([
    { title: titleOf("unchained lines"), details: ["1 of 2 calls."] },
  ]);

  rmSync(beside("audit.log"));
  await ask();
  const { findings, texts } = await report(policy);
  expect(findings).toEqual([]);
  expect(texts("#findings")[0]).toMatch(/does not show that the data is safe.*check --scan.*audit --verify/);
});
