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

const withNarrow = (rules, top = POLICY) =>
  `${top}  narrow: ${JSON.stringify({ extends: "base", ...rules })}\npseudonym_key_file: key\n`;
const withGlob = (glob) => POLICY.replace('"*_pin": redact', glob);

test.each([
  ["a glob's", "topic_count INT", withGlob('"*_count": { bucket: 100 }'), { bucket: 100 }],
  ["the draft's", "contact_email TEXT", POLICY, { pseudonym: "folded" }],
])(
  "a column generated from one that a role hides is hidden there, in spite of %s mask",
  async (_, column, top, mask) => {
    const [name] = column.split(" ");
    const { policy } = await migrate(
      `ALTER TABLE posts ADD ${column} AS (topic_id * 100)`,
      withNarrow({ tables: { posts: { masks: { topic_id: "hide" } } } }, top),
    );
    expect(policy.tables.posts.masks[name]).toEqual(mask);
    expect(policy.roles.narrow.tables.posts.masks[name]).toBe("hide");
  },
);

test("a glob's mask on a generated column gives way only if its source is masked", async () => {
  const { policy } = await migrate(
    `ALTER TABLE posts ADD topic_twice INT AS (topic_id * 2); ALTER TABLE posts ADD topic_rank INT;
    ALTER TABLE posts ADD topic_rank_twice INT AS (topic_rank * 2)`,
    withGlob('"topic_*": { bucket: 10 }'),
  );
  const bucket = { bucket: 10 };
  expect(policy.tables.posts.masks).toMatchObject({
    topic_twice: bucket,
    topic_rank: bucket,
    topic_rank_twice: "hide",
  });
});

test("a new column is hidden where a glob and the draft give different masks", async () => {
  const { policy } = await migrate(
    "ALTER TABLE posts ADD birth_date DATE; ALTER TABLE posts ADD contact_email TEXT",
    withNarrow({ mask_by_name: { "*email*": { constant: "n/a" } } }, withGlob('"*_date": { date: day }')),
  );
  expect(policy.tables.posts.masks).toMatchObject({ birth_date: "hide", contact_email: { pseudonym: "folded" } });
  expect(policy.roles.narrow.tables).toEqual({ posts: { masks: { contact_email: "hide" } } });
});

test("a role that lists a table's columns in a database of its own gets no new one, even masked", async () => {
  const database = writeSqlite(DATABASE);
  const narrow = withNarrow({ database, tables: { Posts: { public_columns: ["id", "topic_id"] } } });
  const { status, policy } = await migrate("ALTER TABLE posts ADD birth_date DATE", narrow, database);
  expect(status).toBe(0);
  expect(policy.roles.narrow.tables).toEqual({
    Posts: { public_columns: ["id", "topic_id"], masks: { birth_date: "hide" } },
  });
});

test.each(["topics.likes", "top*.likes"])("a table is not renamed out of the reach of the glob %s", async (glob) => {
  const rename = "ALTER TABLE topics RENAME TO threads";
  const { status, stderr, text, before } = await migrate(rename, withNarrow({ mask_by_name: { [glob]: "hide" } }));
  expect([status, text]).toEqual([2, before]);
  expect(stderr).toContain(`"${glob}" in the mask_by_name of role narrow`);
  const mended = await migrate(rename, withNarrow({ mask_by_name: { [glob]: "hide", "threads.likes": "hide" } }));
  expect(mended.policy.tables.threads).toEqual({ public_columns: "all" });
});

test("a copy of a table is kept from each role that does not see all of that table", async () => {
  const { policy, stdout } = await migrate(
    `ALTER TABLE topics RENAME TO archive; CREATE TABLE topics (id INTEGER PRIMARY KEY, category_id INT, views INT, likes INT);
    CREATE TABLE posts_old AS SELECT * FROM posts; CREATE TABLE votes AS SELECT * FROM posts`,
    withNarrow({ tables: { topics: null } }),
  );
  expect(Object.keys(policy.tables).toSorted()).toEqual(["archive", "posts", "tags", "topics", "votes"]);
  expect(policy.roles.narrow.tables).toMatchObject({ archive: null });
  expect(stdout).toMatch(/posts_old +left out +it may be a copy of posts/);
});

test.each([
  ["before", "CREATE TABLE tags_old AS SELECT * FROM tags; ALTER TABLE tags ADD clicks INT"],
  ["after", "ALTER TABLE tags ADD clicks INT; CREATE TABLE tags_old AS SELECT * FROM tags"],
  [
    "in the middle of",
    "ALTER TABLE tags ADD clicks INT; CREATE TABLE tags_old AS SELECT * FROM tags; ALTER TABLE tags DROP rank",
  ],
])("a copy that was made %s a change to its original is left out", async (_, migration) => {
  const { policy, stdout } = await migrate(migration);
  expect(policy.tables).not.toHaveProperty("tags_old");
  expect(stdout).toMatch(/tags_old +left out +it may be a copy of tags/);
});

test("a copy of a small table is known by its name, in any case", async () => {
  const { stdout } = await migrate("CREATE TABLE OldPosts AS SELECT * FROM posts");
  expect(stdout).toMatch(/OldPosts +left out +it may be a copy of posts/);
});

test("a renamed column is hidden even when a new one has taken its name", async () => {
  const { policy } = await migrate(
    "ALTER TABLE topics RENAME views TO hits; ALTER TABLE topics ADD views REAL; ALTER TABLE topics ADD replies INT",
    withNarrow({ tables: { topics: { masks: { views: "hide" } } } }),
  );
  expect(policy.tables.topics).toEqual({ public_columns: "all", masks: { hits: "hide" } });
});
