import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { run } from "../support/command.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";

const DATABASE = `
  CREATE TABLE topics (id INTEGER PRIMARY KEY, category_id INT, views INT, likes INT);
  CREATE TABLE posts (id INTEGER PRIMARY KEY, topic_id INT, tag_id INT);
  CREATE TABLE tags (id INTEGER PRIMARY KEY, uses INT, rank INT, weight INT)`;

const POLICY = `mask_by_name: { "*_pin": redact }
tables:
  topics: { public_columns: all }
  posts:
    public_columns: [id, topic_id]
    references: { topic_id: topics.id, tag_id: tags.id }
  tags: { public_columns: [id] }
roles:
  analyst:
    extends: base
  support:
    extends: analyst
    require_rows: true
    tables:
      topics: { rows: category_id = :category }
      posts: { rows: { via: topic_id } }
      tags: null
`;

/** A first update records what the database has. The second follows the migration. */
async function migrate(migration, policy = POLICY) {
  const [db, file] = [writeSqlite(DATABASE), writePolicy(policy)];
  const command = (...args) => run([...args, "--db", db, "--policy", file]);
  expect((await command("init", "--update")).status).toBe(0);
  const before = readFileSync(file, "utf8");
  writeSqlite(migration, db);
  const checked = await command("check");
  const outcome = await command("init", "--update");
  const text = readFileSync(file, "utf8");
  return { ...outcome, checked, before, text, policy: parse(text) };
}

test("a new table is kept from the roles that filter rows, and a new column is written once", async () => {
  const { status, policy, before } = await migrate(`CREATE TABLE polls (id INTEGER PRIMARY KEY, votes INT);
    ALTER TABLE posts ADD likes INT; ALTER TABLE topics ADD door_pin TEXT`);
  expect(status).toBe(0);
  expect(policy.tables.polls.public_columns).toEqual(["id", "votes"]);
  expect(policy.tables.posts.public_columns).toContain("likes");
  expect(policy.tables.topics).toEqual({ public_columns: "all" });
  const { analyst, support } = parse(before).roles;
  expect(policy.roles).toEqual({ analyst, support: { ...support, tables: { ...support.tables, polls: null } } });
});

test("a table that is gone leaves the references to it, and the roles that drop it", async () => {
  const { status, policy, checked } = await migrate("DROP TABLE tags");
  expect([checked.status, status]).toEqual([1, 0]);
  expect(policy.tables.posts.references).toEqual({ topic_id: "topics.id" });
  expect(policy.roles.support.tables).not.toHaveProperty("tags");
});

test("a renamed table is followed by references, filters and drops", async () => {
  const { status, policy } = await migrate("ALTER TABLE tags RENAME TO labels; ALTER TABLE topics RENAME TO threads");
  expect(status).toBe(0);
  expect(policy.tables.posts.references).toEqual({ topic_id: "threads.id", tag_id: "labels.id" });
  expect(policy.roles.support.tables).toMatchObject({ threads: { rows: "category_id = :category" }, labels: null });
});

test("a via that has lost its key is left to the owner", async () => {
  const { status, stderr, text, before } = await migrate("ALTER TABLE posts DROP topic_id");
  expect([status, text]).toEqual([2, before]);
  expect(stderr).toMatch(/support\.tables\.posts\.rows\.via: .*has lost posts\.topic_id\. Nothing was changed/);
});

test("each role is held against its own database", async () => {
  const other = writeSqlite("CREATE TABLE topics (id INTEGER PRIMARY KEY); CREATE TABLE bills (id, total)");
  const policy = `${POLICY}  billing:
    database: ${JSON.stringify(other)}
    extends: base
    tables: { posts: null, tags: null, bills: { public_columns: [id, total, gone] } }\n`;
  const updated = await migrate(
    "CREATE TABLE polls (id INTEGER PRIMARY KEY); DROP TABLE posts; CREATE TABLE posts (id, topic_id, tag_id)",
    policy,
  );
  expect(updated.status).toBe(0);
  expect(updated.policy.roles.billing.tables).toEqual({
    posts: null,
    tags: null,
    polls: null,
    bills: { public_columns: ["id", "total"] },
  });
  expect(updated.text).not.toMatch(/seen: \["bills"/);
});
