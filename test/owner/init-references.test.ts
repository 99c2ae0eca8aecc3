import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { connect, run } from "../support/command.ts";
import { checked, draftOf, rows } from "../support/draft.ts";
import { tempFolder } from "../support/files.ts";
import { describePostgres, PASSWORD, writePostgres } from "../support/postgres.ts";

describe("by names and types, in empty tables", () => {
  let draft;
  beforeAll(async () => {
    draft = await draftOf(`
      CREATE TABLE users (id INTEGER PRIMARY KEY, github_user_id INT, external_user_id INT, user_id INT);
      CREATE TABLE children (id INTEGER PRIMARY KEY);
      CREATE TABLE categories (id INTEGER PRIMARY KEY, parent_category_id INT, parent_id INT);
      CREATE TABLE language (language_id INTEGER PRIMARY KEY);
      CREATE TABLE Invoice (InvoiceId INTEGER PRIMARY KEY);
      CREATE TABLE InvoiceLine (InvoiceLineId INTEGER PRIMARY KEY, InvoiceId INT, GitHubUserId INT);
      CREATE TABLE countries (code TEXT PRIMARY KEY);
      CREATE TABLE topics (id INTEGER PRIMARY KEY, category_id INT, child_id INT, last_post_user_id INT,
        featured_user2_id INT, original_language_id INT, created_by_id INT, sort_by INT, author_id INT, id_invoice INT,
        country_code TEXT, country TEXT, status_id INT, invoice_id TEXT, session_id INT, acme_user_id INT,
        user_id INT REFERENCES children);
      CREATE TABLE topic_statuses (id INTEGER PRIMARY KEY);
      CREATE TABLE topic_users (id INTEGER PRIMARY KEY);
      CREATE TABLE topic_links (id INTEGER PRIMARY KEY, user_id INT);
      CREATE TABLE muted_users (id INTEGER PRIMARY KEY, muted_user_id INT);
      CREATE TABLE user_stats (user_id INTEGER PRIMARY KEY);
      CREATE TABLE product_category (product_category_id INTEGER PRIMARY KEY);
      CREATE TABLE acme_user_infos (user_id INT, acme_user_id INT);
      CREATE TABLE wp_users (ID INTEGER PRIMARY KEY);
      CREATE TABLE wp_posts (ID INTEGER PRIMARY KEY, post_parent INT);
      CREATE TABLE wp_comments (comment_ID INTEGER PRIMARY KEY, comment_post_ID INT, user_id INT);
      CREATE TABLE targets (id INTEGER PRIMARY KEY);
      CREATE TABLE likes (target_type TEXT, target_id INT);
      CREATE TABLE sessions (id INTEGER PRIMARY KEY);
      CREATE TABLE "odd: #things" (id INTEGER PRIMARY KEY);
      CREATE TABLE labels ("odd]\n thing, id" INT);`);
  });

  test.each([
    ["a plural", "topics.category_id", "categories.id"],
    ["an irregular plural", "topics.child_id", "children.id"],
    ["CamelCase", "InvoiceLine.InvoiceId", "Invoice.InvoiceId"],
    ["id in front", "topics.id_invoice", "Invoice.InvoiceId"],
    ["a text key", "topics.country_code", "countries.code"],
    ["a role", "topics.last_post_user_id", "users.id"],
    ["a role", "topics.original_language_id", "language.language_id"],
    ["a numbered role", "topics.featured_user2_id", "users.id"],
    ["a role that names the table", "muted_users.muted_user_id", "users.id"],
    ["who did it", "topics.created_by_id", "users.id"],
    ["a tree", "categories.parent_category_id", "categories.id"],
    ["a tree", "categories.parent_id", "categories.id"],
    ["a tree", "wp_posts.post_parent", "wp_posts.ID"],
    ["a shared primary key", "user_stats.user_id", "users.id"],
    ["a table of its own table", "topics.status_id", "topic_statuses.id"],
    ["the plain table before that", "topic_links.user_id", "users.id"],
    ["a prefix", "wp_comments.comment_post_ID", "wp_posts.ID"],
    ["a prefix before the plain table", "wp_comments.user_id", "wp_users.ID"],
    ["names that YAML would misread", "labels.odd]\n thing, id", "odd: #things.id"],
  ])("%s: %j leads to %j", (_, column, to) => {
    expect(draft.referenceOf(column)?.to).toBe(to);
    const [table, name] = column.split(".");
    expect(parse(draft.read()).tables[table].references[name]).toBe(to);
  });

  test.each([
    ["a declared key", "topics.user_id"],
    ["an id at another service", "users.github_user_id"],
    ["an id at another service", "users.external_user_id"],
    ["an id at another service", "InvoiceLine.GitHubUserId"],
    ["an id at a service that only its table names", "acme_user_infos.acme_user_id"],
    ["a table's own number", "users.user_id"],
    ["a table's own key", "product_category.product_category_id"],
    ["another type", "topics.invoice_id"],
    ["a name without a key", "topics.country"],
    ["what only ends in by", "topics.sort_by"],
    ["a polymorphic pair", "likes.target_id"],
    ["a table that is left out", "topics.session_id"],
  ])("%s is no reference: %s", (_, column) => {
    expect(draft.referenceOf(column)).toBeUndefined();
    const [table, name] = column.split(".");
    expect(parse(draft.read()).tables[table].references?.[name]).toBeUndefined();
  });

  test("the draft says that there were no rows, and which references are guesses", () => {
    expect(draft.read()).toMatch(/category_id: categories.id,.* # name and type agree; no rows to check\n/);
    expect(draft.read()).toMatch(/references: \{\n +author_id: users.id, +# in doubt: it names a person/);
    expect(draft.referenceOf("topics.acme_user_id")).toMatchObject({ doubtful: true, checked: false });
  });

  test("the draft and init's output name the polymorphic pair, and the doubts", async () => {
    expect(draft.read()).toMatch(/likes: +# polymorphic.*target_id/);
    expect(draft.polymorphic).toMatchObject([{ table: "likes", column: "target_id" }]);
    const { stdout } = await run(["init", "--db", "data.db", "--out", "second.yaml"], { cwd: draft.cwd });
    expect(stdout).toMatch(/likes\.target_id +polymorphic.*target_type/);
    expect(stdout).toMatch(/topics\.author_id +users\.id/);
    expect(stdout).toContain(`Drafted ${draft.references.length} references`);
  });

  test("there is still one step for each column, and check has no warning", async () => {
    const { shows, warnings } = await draft.check();
    const columns = draft.steps.flatMap(({ table, column }) => (column ? `${table}.${column}` : []));
    expect(columns.toSorted()).toEqual(Object.keys(shows).toSorted());
    expect(warnings).toEqual([]);
  });
});

describe.each(["policy.yaml", "policy.json"])("by values, in %s", (name) => {
  let draft;
  beforeAll(async () => {
    draft = await draftOf(
      `CREATE TABLE topics (id INTEGER PRIMARY KEY); ${rows("topics", 5000, "i + 770000")}
      CREATE TABLE crm_topics (id INTEGER PRIMARY KEY); ${rows("crm_topics", 50, "i")}
      CREATE TABLE batches (id INT); ${rows("batches", 50, "i")}
      CREATE TABLE lots (id INT); ${rows("lots", 50, "i % 10")}
      CREATE TABLE events (id INT); ${rows("events", 60_000, "i")}
      CREATE TABLE countries (code TEXT PRIMARY KEY); INSERT INTO countries VALUES ('PE');
      CREATE TABLE addresses (id INTEGER PRIMARY KEY); ${rows("addresses", 40, "i")}
      CREATE TABLE customers (id TEXT PRIMARY KEY); ${rows("customers", 40, "'c' || i || '@example.org'")}
      CREATE TABLE accounts (id TEXT PRIMARY KEY);
      CREATE TABLE posts (id INTEGER PRIMARY KEY, topic_id INT, moved_topic_id INT, first_topic_id INT,
        last_topic_id INT, next_topic_id INT, batch_id INT, lot_id INT, event_id INT, country TEXT, customer_id TEXT,
        address INT, account_id TEXT);
      ${rows(
        "posts",
        40,
        `i, 772000 + i, iif(i < 3, i, 772000 + i), iif(i % 2, 0, 772000), iif(i % 2, i, 772000), NULL, i, i % 10,
        55000 + i, 'PE', 'c' || i || '@example.org', i, 'a' || i`,
      )}
      CREATE TABLE drafts (topic_id INT); ${rows("drafts", 20, "i")}
      CREATE TABLE refunds (customer_id TEXT);`,
      "--out",
      name,
    );
  });

  test.each([
    ["values far from both ends of the parent", "topic_id", { to: "topics.id", checked: true, doubtful: false }],
    ["a few dangling rows", "moved_topic_id", { reason: expect.stringContaining("a few have no parent") }],
    ["0 for none", "first_topic_id", { checked: true }],
    ["only NULL", "next_topic_id", { checked: false, reason: expect.stringContaining("no values to check") }],
    ["a parent without a primary key", "batch_id", { to: "batches.id", checked: true }],
    ["a large parent without an index", "event_id", { checked: false, doubtful: true }],
    ["the bare name of a table", "country", { to: "countries.code", doubtful: true }],
  ])("a reference stands with %s", (_, column, expected) => {
    expect(draft.referenceOf(`posts.${column}`)).toMatchObject(expected);
    expect(parse(draft.read()).tables.posts.references).toHaveProperty(column);
  });

  test.each([
    ["many rows dangle", "posts.last_topic_id"],
    ["the parent repeats its values", "posts.lot_id"],
    ["the parent is empty", "posts.account_id"],
    ["the numbers fit only a second choice", "drafts.topic_id"],
  ])("there is none when %s", (_, column) => expect(draft.referenceOf(column)).toBeUndefined());

  test("no reason holds a value", () => {
    expect(draft.read() + JSON.stringify(draft.references)).not.toMatch(/77\d{4}|example\.org|\bPE\b/);
  });

  test("pseudonyms follow a reference, and one with a sensitive name is confirmed", async () => {
    const { shows, warnings } = await draft.check();
    expect(shows).toMatchObject({ "refunds.customer_id": "pseudonym(folded)", "posts.address": "public" });
    expect(parse(draft.read()).tables.posts.allow_sensitive).toEqual(["address"]);
    expect(warnings).toEqual([]);
  });

  test("a row filter can follow it", async () => {
    const policy = parse(draft.read());
    policy.tables.topics.rows = "id <= 772003";
    policy.tables.posts.rows = { via: "topic_id" };
    writeFileSync(join(draft.cwd, "filtered.json"), JSON.stringify(policy));
    const { call } = await connect(["--policy", join(draft.cwd, "filtered.json")]);
    const query = "SELECT count(*) FROM posts JOIN customers c ON c.id = customer_id";
    expect((await call("execute_safe_query", { query })).data.rows).toEqual([[3]]);
  });
});

test("a reference that no value bears out takes no mask away", async () => {
  const draft = await draftOf(`
    CREATE TABLE taxes (id INTEGER PRIMARY KEY);
    CREATE TABLE customers (id INTEGER PRIMARY KEY, tax_id INT);`);
  expect(await draft.check()).toMatchObject({ shows: { "customers.tax_id": "pseudonym" }, warnings: [] });
});

test("nor does one whose numbers are found in a large table by chance", async () => {
  const draft = await draftOf(`
    CREATE TABLE salaries (id INTEGER PRIMARY KEY); CREATE TABLE taxes (id INTEGER PRIMARY KEY);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5000) INSERT INTO salaries SELECT i FROM n;
    INSERT INTO taxes SELECT id FROM salaries;
    CREATE TABLE employees (id INTEGER PRIMARY KEY, salary INT, tax_id INT);
    INSERT INTO employees VALUES (1, 4061, 1234), (2, 3900, 4321), (3, 2750, 999);`);
  expect((await draft.check()).shows).toMatchObject({ "employees.salary": "hide", "employees.tax_id": "pseudonym" });
  expect(draft.references.map(({ column }) => column)).toEqual(["tax_id"]);
});

test("nor does one in doubt, where the mask was in doubt too", async () => {
  const draft = await draftOf(`
    CREATE TABLE callers (id INTEGER PRIMARY KEY); INSERT INTO callers VALUES (2025563231), (2025550102), (3035550199);
    CREATE TABLE customers (id INTEGER PRIMARY KEY, caller INT); INSERT INTO customers (caller) SELECT id FROM callers`);
  expect((await draft.check()).shows["customers.caller"]).toBe("pseudonym");
});

describe("init --update", () => {
  test("gives a new column its reference, and does not bring back one that the owner took out", async () => {
    const draft = await draftOf(`
      CREATE TABLE topics (id INTEGER PRIMARY KEY);
      CREATE TABLE posts (id INTEGER PRIMARY KEY, topic_id INT);
      CREATE TABLE links (id INTEGER PRIMARY KEY, post_id INT);`);
    writeFileSync(draft.policy, draft.read().replace(/ +references: \{ topic_id.*\n/, ""));
    await draft.migrate("ALTER TABLE links ADD topic_id INT; CREATE TABLE votes (post_id INT)");
    const { links, posts, votes } = parse(draft.read()).tables;
    expect(links.references).toEqual({ post_id: "posts.id", topic_id: "topics.id" });
    expect([posts.references, votes.references]).toEqual([undefined, { post_id: "posts.id" }]);
  });

  test("lets no guess about a decided column uncover what joins with it", async () => {
    const draft = await draftOf(`
      CREATE TABLE topics (id INTEGER PRIMARY KEY);
      CREATE TABLE topic_stats (topic_id INTEGER PRIMARY KEY);`);
    const mine = "topic_stats:\n    masks: { topic_id: pseudonym }\n";
    writeFileSync(draft.policy, draft.read().replace(/topic_stats:\n( {4}.*\n)+/, mine));
    await draft.migrate("CREATE TABLE reads (stat INT REFERENCES topic_stats)");
    expect((await draft.check()).shows).toMatchObject({ "reads.stat": "pseudonym", "topics.id": "public" });
  });
});

describePostgres("on PostgreSQL", () => {
  const cwd = tempFolder();
  let references;
  beforeAll(async () => {
    const url = await writePostgres(`
      CREATE SCHEMA "Crm";
      CREATE TABLE users (id int PRIMARY KEY);
      CREATE TABLE "Crm".users (id int PRIMARY KEY);
      CREATE TABLE "Crm"."People" (id uuid PRIMARY KEY);
      CREATE TABLE currencies (code char(5) PRIMARY KEY);
      CREATE TABLE orders (id bigint PRIMARY KEY);
      CREATE TABLE events (id int, day date, PRIMARY KEY (day, id)) PARTITION BY RANGE (day);
      CREATE TABLE events_all PARTITION OF events DEFAULT;
      CREATE TABLE "Crm".calls (user_id int, order_id bigint);
      CREATE TABLE visits (user_id bigint, other_user_id bigint, person_id uuid, host_person_id text, event_id int,
        currency_code text);
      INSERT INTO users VALUES (1);
      INSERT INTO "Crm".users VALUES (1);
      INSERT INTO "Crm"."People" VALUES (gen_random_uuid());
      INSERT INTO currencies VALUES ('EUR');
      INSERT INTO orders VALUES (9007199254740993);
      INSERT INTO events VALUES (7, now());
      INSERT INTO "Crm".calls VALUES (1, 9007199254740993);
      INSERT INTO visits SELECT 1, 99999999999, id, id, 7, 'EUR' FROM "Crm"."People";`);
    ({ references } = JSON.parse((await run(["init", "--db", url, "--json"], { cwd })).stdout));
  });

  test("references find their own schema first, partitioned tables, and keys of any type that can be joined", () => {
    expect(Object.fromEntries(references.map(({ table, column, to }) => [`${table}.${column}`, to]))).toEqual({
      "Crm.calls.user_id": "Crm.users.id",
      "Crm.calls.order_id": "orders.id",
      "visits.user_id": "users.id",
      "visits.person_id": "Crm.People.id",
      "visits.event_id": "events.id",
      "visits.currency_code": "currencies.code",
    });
    expect(references.filter((reference) => !reference.checked)).toEqual([]);
  });

  test("check accepts them", async () => {
    expect((await checked(join(cwd, "policy.yaml"), { PGPASSWORD: PASSWORD })).warnings).toEqual([]);
  });
});
