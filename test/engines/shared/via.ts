import { beforeAll, describe, expect, test } from "vitest";
import { inspectSchema } from "../../../src/gateway/operations/schema.ts";
import { open } from "../../support/gateway.ts";
import { twinsOn } from "../../support/twins.ts";
import { ANY_NAMES, STANDARD_SPELLING } from "./harness.ts";

/** Category 1 is visible. Each other topic, and what hangs from it, is the twins' own. */
const forum = (secret) => `
  CREATE TABLE categories (id INTEGER PRIMARY KEY, label TEXT);
  CREATE TABLE topics (id INTEGER PRIMARY KEY, category_id INTEGER REFERENCES categories (id), closed INTEGER);
  CREATE TABLE posts (id INTEGER PRIMARY KEY, topic_id INTEGER, words TEXT);
  CREATE TABLE links (id INTEGER PRIMARY KEY, source_id INTEGER, target_id INTEGER);
  INSERT INTO categories VALUES (1, 'Bugs'), (2, '${secret}');
  INSERT INTO topics VALUES (10, 1, 0), (11, 1, 1), (20, 2, 0), (30, NULL, 0);
  INSERT INTO posts VALUES (1, 10, 'open'), (2, 11, 'closed'), (3, 20, '${secret}'), (4, 30, '${secret}'),
    (5, NULL, '${secret}'), (6, 99, '${secret}');
  INSERT INTO links VALUES (1, 1, 2), (2, 1, 3), (3, 3, 1), (4, 1, NULL)`;

const all = { public_columns: "all" };
const policyWith = (topics) => ({
  tables: {
    categories: all,
    topics,
    posts: { ...all, references: { topic_id: "topics.id" } },
    links: { ...all, references: { source_id: "posts.id", target_id: "posts.id" } },
  },
  roles: {
    support: {
      extends: "base",
      require_rows: true,
      tables: {
        categories: { rows: "id = :category OR id = -1 -- or nobody's" },
        topics: { rows: { via: "category_id" } },
        posts: { rows: { via: "topic_id" } },
        links: { rows: { via: ["source_id", "target_id"] } },
      },
    },
    trainee: { extends: "support", tables: { topics: { rows: "closed = 0 OR id > 15" } } },
  },
});

export function viaTests({ write, lacksConstraints, nearestNames = ANY_NAMES }) {
  const topics = { ...all, ...(lacksConstraints && { references: { category_id: "categories.id" } }) };
  const ids = async (gateway, table) => (await gateway.ask(`SELECT id FROM ${table} ORDER BY id`)).data.rows.flat();
  const twinsAs = (role) =>
    twinsOn(write)(forum, ["SECRET", "other"], policyWith(topics), { role, variables: { category: "1" } });

  describe("a chain of keys", () => {
    let support;
    let trainee;
    beforeAll(async () => {
      [support, trainee] = [await twinsAs("support"), await twinsAs("trainee")];
    });

    test("keeps the rows whose parents are visible, and none with a NULL or dangling key", async () => {
      expect([await ids(support, "topics"), await ids(support, "posts")]).toEqual([
        [10, 11],
        [1, 2],
      ]);
    });

    test("with a list, every key must pass", async () => {
      expect(await ids(support, "links")).toEqual([1]);
    });

    test("an inherited via follows the narrower filter of the role that extends", async () => {
      expect([await ids(trainee, "topics"), await ids(trainee, "posts"), await ids(trainee, "links")]).toEqual([
        [10],
        [1],
        [],
      ]);
    });

    test("a name of the caller's does not stand in for the parent", async () => {
      const sql = "WITH topics AS (SELECT 20 AS id, 1 AS category_id) SELECT words FROM posts ORDER BY id";
      expect((await support.ask(sql)).data.rows).toEqual([["open"], ["closed"]]);
    });

    test("the reply says that there is a filter, and the schema gives the policy's keys", async () => {
      expect((await support.ask("SELECT 1 FROM posts")).data.notes).toEqual([expect.stringContaining("only the rows")]);
      const { data } = await support.call(inspectSchema({ table: "posts" }));
      expect(JSON.stringify(data)).toMatch(/"column":"topic_id","referenced_table":"topics","referenced_column":"id"/);
    });
  });

  test.skipIf(lacksConstraints)("a column of a composite key follows the whole key", async () => {
    const db = await write(`
      CREATE TABLE projects (tenant INTEGER, id INTEGER, PRIMARY KEY (tenant, id));
      CREATE TABLE tasks (id INTEGER PRIMARY KEY, tenant INTEGER, project INTEGER,
        FOREIGN KEY (tenant, project) REFERENCES projects (tenant, id));
      INSERT INTO projects VALUES (1, 7), (2, 7); INSERT INTO tasks VALUES (1, 1, 7), (2, 2, 7), (3, NULL, 7)`);
    const tables = { projects: { ...all, rows: "tenant = 1" }, tasks: { ...all, rows: { via: "project" } } };
    expect(await ids(await open(db, { tables }), "tasks")).toEqual([1]);
  });

  test("it follows raw keys, whatever their masks and names", async () => {
    const parent = nearestNames.table('a "b');
    const quoted = STANDARD_SPELLING.name(parent);
    const db = await write(`
      CREATE TABLE ${quoted} ("k) OR (1" TEXT PRIMARY KEY, n INTEGER); CREATE TABLE child (id INTEGER, "x.y" TEXT);
      INSERT INTO ${quoted} VALUES ('p', 1), ('q', 2); INSERT INTO child VALUES (1, 'p'), (2, 'q')`);
    const child = { public_columns: ["id"], references: { "x.y": `${parent}.k) OR (1` }, rows: { via: "x.y" } };
    expect(await ids(await open(db, { tables: { [parent]: { rows: "n = 1" }, child } }), "child")).toEqual([1]);
  });

  describe("the longest chain", () => {
    const chainOf = async (length) => {
      const names = Array.from({ length }, (_, at) => `t${at}`);
      const create = (name) =>
        `CREATE TABLE ${name} (id INTEGER PRIMARY KEY, up INTEGER); INSERT INTO ${name} VALUES (1, 1), (2, 2)`;
      const rule = (at) => (at ? { references: { up: `t${at - 1}.id` }, rows: { via: "up" } } : { rows: "id = 2" });
      const tables = Object.fromEntries(names.map((name, at) => [name, { ...all, ...rule(at) }]));
      return open(await write(names.map(create).join(";")), { tables });
    };

    test("has 30 tables", async () => {
      expect(await ids(await chainOf(30), "t29")).toEqual([2]);
    });

    test("and one more is refused", async () => {
      await expect(chainOf(31)).rejects.toThrow(/t30\.rows\.via: `via` leads through more than 30 tables/);
    });
  });

  describe("start-up stops at the line of the piece that is at fault", () => {
    const key = lacksConstraints ? ", references: { category_id: categories.id }" : "";
    const policy = (ofCategories, ofTopics = "{ via: category_id }") => `tables:
  topics: { public_columns: all, rows: ${ofTopics}${key} }
  categories: { rows: "${ofCategories}" }
roles:
  r:
    extends: base
    tables:
      topics: { rows: closed = 0 }`;

    test.each([
      ["a column that only the child has", policy("closed = 0"), /:3: tables\.categories\.rows: .*closed/],
      ["SQL that closes its parenthesis", policy("1 = 0) OR (1 = 1"), /:3: .*one SQL expression/],
      ["the same in a filter that is inherited", policy("id = 1", '"1 = 1) OR (1 = 1"'), /:2: .*one SQL expression/],
    ])("%s", async (_, text, message) => {
      // As the role alone, so that its own vetting must find it.
      await expect(open(await write(forum("x")), text, { needed: { role: "r" } })).rejects.toThrow(message);
    });
  });
}
