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
async function migrate(migration, policy = POLICY, ...others) {
  const [db, file] = [writeSqlite(DATABASE), writePolicy(policy)];
  const command = (...args) => run([...args, "--db", db, "--policy", file]);
  expect((await command("init", "--update")).status).toBe(0);
  const before = readFileSync(file, "utf8");
  for (const each of [db, ...others]) writeSqlite(migration, each);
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
  expect(stderr).toMatch(/Nothing was changed.*has lost posts\.topic_id.*support\.tables\.posts\.rows\.via/);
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

test("what is new cannot undo a role's own rules, in that role or in those that extend it", async () => {
  const narrow = `${POLICY}  narrow:
    extends: base
    mask_by_name: { "*_cost": { bucket: 10 } }
    tables: { tags: null, Topics: { masks: { views: hide, id: pseudonym } } }
  narrower: { extends: narrow }
pseudonym_key_file: key\n`;
  const { status, policy, stdout } = await migrate(
    `CREATE VIEW all_tags AS SELECT id FROM tags; CREATE VIEW seen AS SELECT views FROM topics;
    ALTER TABLE topics ADD views_total INT AS (views * 2); ALTER TABLE posts ADD unit_cost INT;
    CREATE TABLE polls (id INTEGER PRIMARY KEY, topic_id INT REFERENCES topics)`,
    narrow,
  );
  expect(status).toBe(0);
  expect(Object.keys(policy.tables)).toEqual(expect.arrayContaining(["all_tags", "seen", "polls"]));
  expect(policy.roles.narrow.tables).toEqual({
    tags: null,
    all_tags: null,
    seen: null,
    Topics: { masks: { views: "hide", id: "pseudonym", views_total: "hide" } },
    posts: { masks: { unit_cost: { bucket: 10 } } },
    polls: { masks: { topic_id: "pseudonym" } },
  });
  expect([policy.roles.narrower, policy.roles.analyst]).toEqual([{ extends: "narrow" }, { extends: "base" }]);
  expect(stdout).toMatch(/all_tags \(role narrow\) +left out +it reads tags/);
});

test("a new column that mask_by_name matches gets that mask, and is not listed as public", async () => {
  const globbed = POLICY.replace('"*_pin": redact', '"*margin*": redact');
  const { policy } = await migrate("ALTER TABLE posts ADD margin_cents INT; CREATE TABLE sales (margin INT)", globbed);
  expect([policy.tables.posts.masks.margin_cents, policy.tables.sales.masks.margin]).toEqual(["redact", "redact"]);
});

test("nothing is written that another role's database could not take", async () => {
  const policy = `${POLICY}  eu: { extends: base, database: ${JSON.stringify(writeSqlite(DATABASE))} }\n`;
  const { status, stderr, text, before } = await migrate("ALTER TABLE posts ADD likes INT", policy);
  expect([status, text]).toEqual([2, before]);
  expect(stderr).toMatch(/Nothing was changed.*database of role eu: tables\.posts.*"likes".*Migrate that database too/);
});

test("a view of a view cannot rename a column past a role's glob", async () => {
  const { policy } = await migrate(
    "CREATE VIEW one AS SELECT views AS margin FROM topics; CREATE VIEW two AS SELECT margin AS m FROM one",
    `${POLICY}  narrow: { extends: base, mask_by_name: { "*margin*": hide } }\n`,
  );
  expect(policy.roles.narrow.tables).toEqual({ one: { masks: { margin: "hide" } }, two: null });
});

test("a role that masks columns in a database of its own gets no new one", async () => {
  const other = writeSqlite(DATABASE);
  const migration = "ALTER TABLE posts ADD likes_total INT AS (topic_id * 2)";
  const eu = { extends: "base", database: other, tables: { posts: { masks: { topic_id: "hide" } } } };
  const { status, policy } = await migrate(migration, `${POLICY}  eu: ${JSON.stringify(eu)}\n`, other);
  expect([status, policy.roles.eu.tables.posts.masks]).toEqual([0, { topic_id: "hide", likes_total: "hide" }]);
});
