import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { run } from "../support/command.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";

const FORUM = `
  CREATE TABLE categories (id INTEGER PRIMARY KEY, "group" TEXT);
  CREATE TABLE users (id INTEGER PRIMARY KEY, best_post INT REFERENCES posts);
  CREATE TABLE topics (id INTEGER PRIMARY KEY, category_id INT REFERENCES categories, closed INT, last_post INT NOT NULL REFERENCES posts);
  CREATE TABLE posts (id INTEGER PRIMARY KEY, topic_id INT NOT NULL REFERENCES topics, reply_to INT REFERENCES posts);
  CREATE TABLE links (id INTEGER PRIMARY KEY, topic_id INT NOT NULL REFERENCES topics, post_id INT NOT NULL REFERENCES posts,
    seen_in INT REFERENCES topics);
  CREATE TABLE tags (id INTEGER PRIMARY KEY);
  CREATE TABLE stats (category_id INT, views INT);
  INSERT INTO categories VALUES (1, 'a'), (2, 'b'); INSERT INTO topics VALUES (10, 1, 0, 1), (20, 2, 0, 2), (30, NULL, 0, 3);
  INSERT INTO posts VALUES (1, 10, NULL), (2, 20, NULL), (3, 30, NULL)`;

const listing = (...tables) => `tables:\n${tables.map((name) => `  ${name}: { public_columns: all }\n`).join("")}`;
const POLICY = `# Ours\n${listing("categories", "topics", "posts", "links", "tags", "stats")}`;

function setUp(policy = POLICY, sql = FORUM) {
  const [db, file] = [writeSqlite(sql), writePolicy(policy)];
  const command = (...args) => run([...args, "--db", db, "--policy", file]);
  const scope = (...scopes) =>
    command("init", "--update", "--role", "support", ...scopes.flatMap((each) => ["--scope", each]));
  const read = () => readFileSync(file, "utf8");
  return { db, command, scope, read, role: () => parse(read()).roles.support };
}

test("--scope adds a role that follows every key to the scope, and drops the other tables", async () => {
  const { scope, command, read, role } = setUp();
  expect(await scope("categories.id=:category")).toMatchObject({ status: 0, stderr: "" });
  expect(role()).toEqual({
    extends: "base",
    require_rows: true,
    tables: {
      categories: { rows: "id = :category" },
      topics: { rows: { via: "category_id" } },
      posts: { rows: { via: "topic_id" } },
      links: { rows: { via: ["topic_id", "post_id"] } },
      stats: { references: { category_id: "categories.id" }, rows: { via: "category_id" } },
      tags: null,
    },
  });
  expect(read().startsWith(POLICY)).toBe(true);
  expect(read()).toMatch(
    /topics: .*# follows categories; NULL in category_id hides the row; not followed: last_post\n/,
  );
  expect(read()).toMatch(/tags: null +# no key leads to the scope\n/);
  const asked = await command("query", "SELECT id FROM posts", "--role", "support", "--var", "category=1", "--json");
  expect([asked.stderr, JSON.parse(asked.stdout).data.rows]).toEqual(["", [[1]]]);
});

test("it points to a table that has the scope's column, and takes several scopes", async () => {
  const one = setUp();
  await one.scope("topics.category_id=:c");
  expect(one.read()).toContain("it may take: { rows: category_id = :c }");
  const two = setUp();
  await two.scope("topics.category_id=:c", "Stats.category_id = :c", "categories.group=:g");
  expect(two.role().tables).toMatchObject({
    stats: { rows: "category_id = :c" },
    categories: { rows: "`group` = :g" },
  });
});

test.each([
  ["beside other roles", `${POLICY}roles:\n  other: { extends: base } # stays\n`],
  ["in JSON", JSON.stringify(parse(POLICY), null, 2)],
  ["with CRLF", POLICY.replaceAll("\n", "\r\n")],
])("it works %s", async (_, policy) => {
  const { scope, role } = setUp(policy);
  expect((await scope("categories.id=:category")).status).toBe(0);
  expect(role().tables).toMatchObject({ posts: { rows: { via: "topic_id" } }, tags: null });
});

test("the policy's own references are all that it follows, once it has any", async () => {
  const { scope, role } = setUp(`${POLICY}  users: { references: { id: tags.id } }\n`);
  await scope("categories.id=:category");
  expect(role().tables.stats).toBeNull();
});

test("a table that has the scope's own key must match it too, and a bare id is never taken for it", async () => {
  const { scope, role, read, command } = setUp(
    listing("users", "projects", "mine"),
    `CREATE TABLE users (id INTEGER PRIMARY KEY, tenant_id INT); CREATE VIEW mine AS SELECT id FROM projects;
    CREATE TABLE projects (id INTEGER PRIMARY KEY, tenant_id INT NOT NULL, owner INT NOT NULL REFERENCES users);
    INSERT INTO users VALUES (1, 1); INSERT INTO projects VALUES (1, 1, 1), (2, 2, 1)`,
  );
  await scope("users.tenant_id=:t", "users.id=:u");
  expect(role().tables.projects.rows).toEqual({ via: "owner", where: "tenant_id = :t" });
  expect(read()).toMatch(/mine: null +# no key leads to the scope\n/);
  const asked = await command("query", "SELECT id FROM projects", "--role=support", "--var=t=1", "--var=u=1", "--json");
  expect(JSON.parse(asked.stdout).data.rows).toEqual([[1]]);
});

test("a table does not belong to the rows that belong to it", async () => {
  const { scope, role } = setUp(
    listing("topics", "alerts", "users"),
    `CREATE TABLE topics (id INTEGER PRIMARY KEY);
    CREATE TABLE alerts (id INTEGER PRIMARY KEY, topic_id INT NOT NULL REFERENCES topics, user_id INT NOT NULL REFERENCES users);
    CREATE TABLE users (id INTEGER PRIMARY KEY, seen_alert_id INT NOT NULL REFERENCES alerts)`,
  );
  await scope("topics.id=:topic");
  expect(role().tables).toMatchObject({ alerts: { rows: { via: "topic_id" } }, users: null });
});

test("it drops the inherited queries that could not run", async () => {
  const { scope, role } = setUp(
    `${POLICY}queries: { a: { sql: SELECT * FROM tags }, b: { sql: SELECT * FROM posts } }\n`,
  );
  expect((await scope("categories.id=:category")).status).toBe(0);
  expect(role().queries).toEqual({ a: null });
});

test("a table stays out if its inherited via needs a parent that is not in the scope", async () => {
  const { scope, role } = setUp(`tables:
  posts: {}
  tags: { rows: id > 0 }
  links: { references: { id: tags.id }, rows: { via: id } }\n`);
  expect((await scope("posts.id=:post")).status).toBe(0);
  expect(role().tables).toEqual({ posts: { rows: "id = :post" }, links: null, tags: null });
});

test.each([
  [["--update", "--scope", "topics.id=:t"], "Name it with --role"],
  [["--role", "r", "--scope", "topics.id=:t"], "--update"],
  [["--update", "--role", "r", "--scope", "topics.id=7"], "TABLE.COLUMN=:VARIABLE"],
  [["--update", "--role", "r", "--scope", "topics.id=:t OR 1"], "TABLE.COLUMN=:VARIABLE"],
  [["--update", "--role", "r", "--scope", "topic.id=:t"], 'Did you mean "topics"'],
  [["--update", "--role", "r", "--scope", "topics.di=:t"], 'no column "di"'],
  [["--update", "--role", "base", "--scope", "topics.id=:t"], "reserved"],
  [["--update", "--role", "other", "--scope", "topics.id=:t"], "already"],
])("init %j changes nothing, and says why", async (args, message) => {
  const policy = `${POLICY}roles: { other: { extends: base } }\n`;
  const { command, read } = setUp(policy);
  expect(await command("init", ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(read()).toBe(policy);
});
