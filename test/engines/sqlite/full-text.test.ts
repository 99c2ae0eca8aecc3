import { DatabaseSync } from "@photostructure/sqlite";
import { beforeAll, describe, expect, test } from "vitest";
import { warningsFor } from "../../../src/disclosure/warnings.ts";
import { checkPlan } from "../../../src/engines/sqlite/guard/plan-check.ts";
import { programOf } from "../../../src/engines/sqlite/guard/program.ts";
import { inspectSchema } from "../../../src/gateway/operations/schema.ts";
import { run } from "../../support/command.ts";
import { writePolicy, writeSqlite } from "../../support/files.ts";
import { allPublic, open, openSqlite } from "../../support/gateway.ts";
import { openTwins } from "../../support/twins.ts";

const ALL = { public_columns: "all" };
const library = (secret = "x") => `
  CREATE TABLE notes (id INTEGER PRIMARY KEY, title, story, author, shelf);
  INSERT INTO notes VALUES (7, 'Red fox', 'The quick fox runs', '${secret}', 1), (3, 'Dogs', 'A dog and a fox, a fox', 'b', 1),
    (9, 'Cats', 'Cats keep running', 'c', 2), (12, 'Birds', 'Nothing here', 'd', 1), (15, 'Fish', 'Nor here', 'e', 1);
  CREATE VIRTUAL TABLE docs USING fts5 (title, story, tokenize = 'porter unicode61');
  CREATE VIRTUAL TABLE older USING fts4 (title, story, tokenize=porter);
  CREATE VIRTUAL TABLE "a b" USING fts3;
  CREATE VIRTUAL TABLE outside USING fts5 (title, story, content = 'notes', content_rowid = id);
  CREATE VIRTUAL TABLE outside4 USING fts4 (story, content="notes");
  CREATE VIRTUAL TABLE words USING fts5vocab (docs, row);
  INSERT INTO docs (rowid, title, story) SELECT id, title, story FROM notes;
  INSERT INTO older (docid, title, story) SELECT id, title, story FROM notes;
  INSERT INTO "a b" SELECT story FROM notes;
  INSERT INTO outside (outside) VALUES ('rebuild'); INSERT INTO outside4 (outside4) VALUES ('rebuild');
  CREATE TABLE loans (item INTEGER, borrower, shelf); INSERT INTO loans VALUES (3, '${secret}', 1), (7, 'z', 2), (9, 'y', 1);
  CREATE VIEW foxes AS SELECT title, snippet(docs, 1, '[', ']', '', 3) AS found FROM docs WHERE docs MATCH 'fox' ORDER BY title;`;
const POLICY = {
  tables: {
    ...allPublic("docs", "older", "a b", "outside", "outside4", "foxes").tables,
    notes: { public_columns: ["id", "title", "story", "shelf"] },
    loans: { public_columns: ["item", "shelf"], rows: "shelf = 1" },
  },
};

describe("a wholly public full-text table", () => {
  let served;
  let plain;
  beforeAll(async () => {
    served = await openSqlite(library(), POLICY);
    plain = new DatabaseSync(served.db, { readOnly: true, returnArrays: true });
    return () => plain.close();
  });

  test.each([
    ["SELECT * FROM docs ORDER BY title"],
    ['SELECT "rowid", "rank" FROM docs'],
    [`SELECT title FROM docs WHERE "docs" = 'fox'`],
    ["SELECT id AS oid FROM notes WHERE 7 IN (SELECT oid FROM docs) ORDER BY 1"],
    ["SELECT (SELECT max(docid) FROM older) FROM (SELECT 0 AS docid)"],
    ["SELECT length(title) AS rank FROM docs WHERE docs MATCH 'fox' AND rank < 0"],
    ["SELECT rowid, * FROM docs WHERE docs MATCH ?", "run"],
    ["SELECT title FROM docs WHERE story MATCH 'fox NOT quick'"],
    ["SELECT title FROM docs WHERE docs = 'title: fox OR cat*'"],
    ["SELECT title, rank FROM docs('fox') ORDER BY rank"],
    ["SELECT d.title, d.rank, d.rowid FROM DOCS AS d WHERE d.docs MATCH ? || '*' ORDER BY d.rank DESC LIMIT 1", "fo"],
    ["SELECT title, bm25(docs, 10.0, -1) AS score FROM docs WHERE docs MATCH 'fox' ORDER BY score"],
    ["SELECT title, rank FROM docs WHERE docs MATCH 'fox' AND rank MATCH 'bm25(10.0, 1.0)' ORDER BY rank"],
    ["SELECT snippet(docs, -1, '<', '>', '…', 3), highlight(docs, 0, ?, char(10) || title) FROM docs('fox')", "*"],
    ["SELECT count(*) FROM docs WHERE docs MATCH 'NEAR(dog fox)' OR docs MATCH 'cats'"],
    ["SELECT title FROM docs WHERE rowid = 9"],
    ["SELECT n.id, n.shelf, bm25(docs) FROM docs JOIN notes n ON n.id = docs.rowid WHERE docs MATCH 'fox' ORDER BY 3"],
    ["SELECT id, (SELECT count(*) FROM docs WHERE docs MATCH n.title) FROM notes n"],
    ["SELECT n.id, d.rank FROM notes n LEFT JOIN docs d ON d.rowid = n.id AND docs MATCH 'fox'"],
    ["SELECT id FROM notes WHERE id IN (SELECT rowid FROM docs('run'))"],
    ["SELECT count(*) FROM notes NATURAL JOIN docs"],
    ["WITH hits AS MATERIALIZED (SELECT bm25(docs) AS score FROM docs('fox')) SELECT min(score) FROM hits"],
    [
      "SELECT highlight(docs, 0, '[', ']') FROM docs('fox') UNION ALL SELECT highlight(outside, 1, '[', ']') FROM outside('cats')",
    ],
    ["SELECT bm25(docs), bm25(outside) FROM docs(?1) JOIN outside(?1) ON outside.rowid = docs.rowid", "fox"],
    ["SELECT rowid, *, rank FROM outside('fox') ORDER BY rank"],
    ["SELECT docid, snippet(older), offsets(older), hex(matchinfo(older, 'pcx')) FROM older WHERE older MATCH 'run'"],
    ["SELECT docid, story FROM outside4 WHERE story MATCH 'fox'"],
    [`SELECT rowid, content FROM "a b" WHERE "a b" MATCH 'fox'`],
    ["SELECT * FROM foxes"],
  ])("gives SQLite's answer to %s", async (sql, ...parameters) => {
    const statement = plain.prepare(sql);
    const { columns, rows } = await served.data(sql, parameters);
    expect(rows).not.toEqual([]);
    expect(rows).toEqual(statement.all(...parameters));
    expect(columns).toEqual(statement.columns().map(({ name }) => name));
  });

  test("joins with masked and filtered tables as they are disclosed", async () => {
    const sql = `SELECT d.title, author, borrower FROM docs('fox') d JOIN notes ON id = d.rowid JOIN loans ON item = id`;
    expect(await served.rows(sql)).toEqual([["Dogs", null, null]]);
  });

  test("is found again after a query that only mentions its name, and after a write", async () => {
    const own = await openSqlite(library(), POLICY);
    await own.rows("SELECT 'docs'");
    expect(await own.rows("SELECT rowid FROM docs('dog')")).toEqual([[3]]);
    writeSqlite("INSERT INTO docs (rowid, title) VALUES (20, 'dog')", own.db);
    expect(await own.rows("SELECT rowid FROM docs('dog')")).toEqual([[3], [20]]);
  });

  test.each([
    ["SELECT * FROM docs('e-mail')", /no such column: mail.*double quotes/],
    ["SELECT * FROM notes WHERE story MATCH 'fox'", /MATCH works only on a full-text table.*LIKE/],
    ["SELECT * FROM notes, docs WHERE notes.story MATCH 'fox'", /out of place.*LIKE/],
    ["SELECT * FROM foxes WHERE title MATCH 'fox'", /LIKE/],
    ["SELECT * FROM docs d WHERE d MATCH 'fox'", /Write docs MATCH/],
    ["SELECT bm25(d) FROM docs('fox') AS d", /bm25\(docs\)/],
    [
      "SELECT bm25(docs) FROM notes n LEFT JOIN docs ON docs.rowid = n.id AND docs MATCH 'fox'",
      /^[^*]*no search found[^*]*outer join[^*]*$/,
    ],
    ["SELECT * FROM main.docs", /without a schema prefix/],
    ["SELECT * FROM outside('author: x')", /no such column: author/],
    ["SELECT * FROM docs('fox', 'load_extension()') ORDER BY rank", /not authorized/],
    ["SELECT optimize(older) FROM older", /not allowed/],
    ["SELECT fts5_source_id() FROM docs", /not allowed/],
  ])("says what is wrong with %s", async (sql, expected) => {
    const { message, hint } = (await served.ask(sql)).error;
    expect(`${message} ${hint}`).toMatch(expected);
  });

  test.each(["docs_data", "docs_content", "docs_idx", "older_segdir", "outside_content", "words"])(
    "does not bring %s with it",
    async (name) => {
      const { error } = await served.ask(
        `SELECT 1 FROM docs, older, outside WHERE 0 AND EXISTS (SELECT 1 FROM ${name})`,
      );
      const joined = await served.ask(`SELECT 1 FROM docs, older, outside NATURAL LEFT JOIN ${name}`);
      expect((error ?? joined.error).message).toBe(`There is no table "${name}".`);
    },
  );
});

test("the plan check refuses a full-text table that is not being searched", () => {
  const database = new DatabaseSync(":memory:");
  database.exec("CREATE VIRTUAL TABLE t USING fts5 (a)");
  const openable = {
    sourceBtrees: new Map(),
    copyRootPages: new Set(),
    tableFunctions: new Set(),
    searched: new Map(),
  };
  expect(() => checkPlan(programOf(database, "SELECT a FROM t"), openable, [])).toThrow("does not disclose");
  database.close();
});

describe("the counters behind a search do not tell how many rows a filter searched for", () => {
  let twins;
  beforeAll(async () => {
    const sqlFor = (hiddenRows) => `
      CREATE VIRTUAL TABLE docs USING fts5 (story); CREATE TABLE t (word);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 300) INSERT INTO docs SELECT 'fox' FROM n;
      INSERT INTO t VALUES ('fox'); INSERT INTO t SELECT 'w' || rowid FROM docs LIMIT ${hiddenRows}`;
    const t = { ...ALL, rows: "EXISTS (SELECT count(*) FROM docs WHERE docs MATCH word HAVING count(*) > 0)" };
    twins = await openTwins(sqlFor, [1, 40], { tables: { docs: ALL, t } });
  });

  test("a special query's failure holds no count", async () => {
    const { error } = await twins.ask("SELECT bm25(docs) FROM t, docs('*reads')");
    expect(error.hint).toContain("A search cannot begin with *");
  });

  test.each([
    "SELECT docs FROM t, docs LIMIT 1",
    "SELECT docs FROM t, docs('*reads')",
    "SELECT docs FROM t, docs('*id')",
    "SELECT bm25(docs) FROM t, docs('*id')",
    "SELECT count(*) FROM t, docs WHERE docs > docs.rowid",
    "SELECT bm25(docs.rowid) FROM t, docs('fox') WHERE docs.rowid = 1",
    "SELECT docs + 0, bm25(docs) FROM t, docs('fox') LIMIT 1",
    "SELECT iif(word = 'fox', docs + 0, bm25(1)) FROM t, docs('fox') LIMIT 1",
    "SELECT highlight(docs, 0, docs, '') FROM t, docs('fox') LIMIT 1",
    "SELECT highlight(docs, 0, docs || '', '') FROM t, docs('fox') LIMIT 1",
  ])("%s", async (sql) => {
    expect((await twins.ask(sql)).ok).toBe(false);
  });

  test.each([
    ["'*reads'"],
    ["?", "*reads"],
    ["char(42) || 'reads'"],
    ["iif(b.rowid, '*reads', 'fox')"],
    ["coalesce(nullif(?, b.story), 'fox')", "*reads"],
    ["b.story"],
  ])("%s cannot be tried against the handle of another search", async (words, ...parameters) => {
    const sql = `SELECT bm25(a.docs) FROM docs('fox') b CROSS JOIN docs(${words}) a`;
    expect((await twins.ask(sql, parameters)).error.message).toContain("plain search words");
  });

  test.each(["bm25(docs.rowid)", "bm25(story)"])("%s, which could try a handle, is refused unrun", async (call) => {
    expect((await twins.ask(`SELECT ${call} FROM docs('fox')`)).error.code).toBe("QUERY_REJECTED");
  });
});

describe("search is off", () => {
  const own = "fts5 (title, story)";
  const external = "fts5 (title, story, content = notes, content_rowid = id)";
  const sqlFor = (module) => (secret) =>
    `
    CREATE TABLE notes (id INTEGER PRIMARY KEY, title, story, shelf, shout AS (upper(story)));
    CREATE VIEW shown AS SELECT * FROM notes;
    INSERT INTO notes VALUES (1, 'fox', 'a', 1), (2, 'b', '${secret}', 2);
    CREATE VIRTUAL TABLE f USING ${module}; INSERT INTO f (rowid, title) SELECT id, title || ' ' || story FROM notes`;
  const CASES = [
    ["with a masked column", own, { f: { public_columns: ["title"] } }, "its column story is not public"],
    ["with a row filter", own, { f: { ...ALL, rows: "title = 'fox'" } }, "it has a row filter"],
    ["when sealed", own, { f: { ...ALL, sealed: true } }, "it is sealed"],
    ["with a computed column", own, { f: { ...ALL, computed: { n: "1" } } }, "its column n is computed"],
    ["without content", "fts5 (title, content = '')", {}, "it is contentless"],
    ["without content, in FTS4", 'fts4 (title, content="")', {}, "it is contentless"],
    ["with an abbreviated option", "fts5 (title, c = notes)", {}, "does not know"],
    ["with a hidden language column", "fts4 (title, languageid=lid)", {}, "does not know"],
    ["over an unlisted table", external, {}, "notes is not listed"],
    ["over an unlisted table, in FTS4", "fts4 (title, content=notes)", {}, "notes is not listed"],
    ["over a denied table", external, {}, "notes is not listed", ["notes"]],
    ["over a masked column", external, { notes: { public_columns: ["id", "title"] } }, "does not show story"],
    ["over a masked key", external, { notes: { public_columns: ["title", "story"] } }, "does not show id"],
    [
      "over a masked rowid",
      "fts5 (title, content = notes)",
      { notes: { public_columns: ["title"] } },
      "does not show id",
    ],
    [
      "over a column generated from a masked one",
      "fts5 (title, shout, content = notes)",
      { notes: { public_columns: ["id", "title", "shout"] } },
      "does not show shout",
    ],
    ["over a filtered table", external, { notes: { ...ALL, rows: "shelf = 1" } }, "notes has a row filter"],
    ["over a sealed table", external, { notes: { ...ALL, sealed: true } }, "notes is sealed"],
    ["over a view", "fts5 (title, content = shown, content_rowid = id)", { shown: ALL }, "not an ordinary table"],
    ["by a key that may repeat", "fts5 (title, content = notes, content_rowid = shelf)", { notes: ALL }, "primary key"],
  ];

  test.each(CASES)("%s", async (_, module, tables, obstacle, denied_tables = []) => {
    const served = await open(writeSqlite(sqlFor(module)("secret")), { tables: { f: ALL, ...tables }, denied_tables });
    for (const search of [
      "f('secret')",
      "f WHERE f = 'story: secret'",
      "f WHERE title MATCH 'secret'",
      "f ORDER BY rank",
    ]) {
      const { code, message, hint } = (await served.ask(`SELECT count(*) FROM ${search}`)).error;
      expect([code, message]).toEqual(["QUERY_REJECTED", expect.stringMatching(/search of "f" is off|wholly public/)]);
      expect(hint).toContain("LIKE");
      expect(message + hint).not.toContain("notes");
    }
    expect((await served.ask("SELECT rowid FROM f")).ok).toBe(false);
    const { owner } = served.gateway;
    expect((await owner.advise(await owner.views())).join()).toContain(obstacle);
  });

  test("through a view that hands on the table's own column", async () => {
    const view = "CREATE VIEW v AS SELECT title, f AS v FROM f";
    const served = await openSqlite(`${sqlFor(own)("secret")}; ${view}`, allPublic("v"));
    expect(await served.rows("SELECT count(*) FROM v WHERE v = 'secret'")).toEqual([[0]]);
  });

  test("in the open form, which shows no virtual table", async () => {
    const served = await openSqlite(sqlFor(own)("secret"), { denied_tables: [] });
    expect((await served.ask("SELECT * FROM f('secret')")).error.message).toBe('There is no table "f".');
  });
});

test("an index that is out of date fails without naming our connection's internals", async () => {
  const served = await openSqlite(`${library()} DELETE FROM notes WHERE id = 3`, POLICY);
  const { error } = await served.ask("SELECT title FROM outside('dog')");
  expect(error.message).toContain("missing row 3 from content table 'notes'");
});

test("an index that is out of date behind a view does not name its hidden table", async () => {
  const view = "CREATE VIEW found AS SELECT length(title) AS n FROM outside('dog')";
  const served = await openSqlite(`${library()} DELETE FROM notes WHERE id = 3; ${view}`, {
    tables: { found: { public_columns: "all" } },
  });
  const { ok, error } = await served.ask("SELECT n FROM found");
  expect([ok, JSON.stringify(error)]).toEqual([false, expect.not.stringMatching(/notes|missing row/)]);
  expect(error).toMatchObject({ code: "QUERY_FAILED", message: expect.stringContaining("could not be prepared") });
});

test("check says what a search shows, and prove passes", async () => {
  const files = ["--db", writeSqlite(library()), "--policy", writePolicy(POLICY)];
  const [checked, proved] = await Promise.all([run(["check", ...files]), run(["prove", ...files])]);
  expect((checked.stdout + checked.stderr).replace(/\s+/g, " ")).toContain(
    "docs can be searched, which shows its rowids",
  );
  expect((checked.stdout + checked.stderr).replace(/\s+/g, " ")).toContain("shows whatever was put in it");
  expect(proved.status).toBe(0);
});

describe("a query that does not search reads a copy, where the table has no hidden columns", () => {
  let served;
  beforeAll(async () => {
    served = await openSqlite(library(), { ...POLICY, limits: { max_staleness_ms: 1 } });
  });

  test.each([
    ["SELECT length(title) AS rank FROM docs WHERE rank > 5", [[7]]],
    ['SELECT length(title) AS "rank" FROM docs WHERE "rank" > 5', [[7]]],
    ["SELECT count(*) AS docs FROM docs HAVING docs > 0", [[5]]],
    ["SELECT count(oid) FROM docs, (SELECT 1 AS oid)", [[5]]],
    ["SELECT count(d.story) FROM notes n LEFT JOIN docs d ON d.title = n.title", [[5]]],
  ])("%s", async (sql, expected) => {
    await served.rows("SELECT 1 FROM docs('fox')");
    const { rows, notes } = await served.data(sql);
    expect(rows).toEqual(expected);
    expect(notes.join()).toContain("read from a copy");
  });
});

describe("a table that is named like a part of a full-text table", () => {
  const sql = `${library()} CREATE TABLE p_content (id INTEGER PRIMARY KEY, title); INSERT INTO p_content VALUES (1, 'fox');
    CREATE VIRTUAL TABLE p USING fts5 (title, content = p_content, content_rowid = id); INSERT INTO p (p) VALUES ('rebuild')`;
  const pairs = ["docs_content", "docs_docsize", "older_content", "p_content"].map((part) => [
    part.split("_")[0],
    part,
  ]);

  test.each(pairs)("%s can be listed beside %s", async (table, part) => {
    const served = await openSqlite(sql, allPublic(table, part));
    const search = `${table}, ${part} WHERE ${table} MATCH 'fox'`;
    for (const from of [part, search, `${table}, ${part}`, search]) {
      expect((await served.rows(`SELECT count(*) > 0 FROM ${from}`))[0]).toEqual([1]);
    }
  });

  test("stays out of the open form, so that its fingerprint holds", async () => {
    const served = await openSqlite(sql, { denied_tables: [] });
    expect((await served.ask("SELECT * FROM p_content")).ok).toBe(false);
  });
});

describe("triggers that fill an index", () => {
  const schema = `
    CREATE TABLE notes (id INTEGER PRIMARY KEY, title, who, "end", shout AS (upper(who)));
    CREATE TABLE title (word); CREATE TABLE shelves (word); CREATE TABLE people (id INTEGER PRIMARY KEY, word);
    CREATE VIEW inbox AS SELECT word FROM shelves;
    CREATE VIRTUAL TABLE f USING fts5 (title, content = notes, content_rowid = id);
    CREATE TRIGGER ai AFTER INSERT ON notes BEGIN INSERT INTO f (rowid, title) VALUES (new.id, new.title); END;
    CREATE TRIGGER ad AFTER DELETE ON notes BEGIN INSERT INTO f (f, rowid, title) VALUES ('delete', old.id, old.title); END;
    CREATE TRIGGER au AFTER UPDATE ON notes BEGIN
      INSERT INTO f (f, rowid, title) VALUES ('delete', old.id, old.title);
      INSERT INTO f (rowid, title) VALUES (new.id, new.title);
    END;
    INSERT INTO notes (id, title) VALUES (1, 'fox');`;
  const tables = {
    ...allPublic("f", "shelves", "inbox").tables,
    notes: { public_columns: ["id", "title", "shout"] },
    people: { public_columns: ["word"] },
  };
  const fill = (value) => `BEGIN INSERT INTO F (rowid, title) VALUES (99, ${value}); END`;
  const search = "SELECT rowid FROM f('fox')";

  test.each([
    `AFTER INSERT ON notes ${fill("(SELECT word FROM shelves)")}`,
    "AFTER UPDATE OF title ON notes BEGIN UPDATE f SET title = new.title WHERE rowid = old.rowid; END",
    "AFTER INSERT ON notes BEGIN INSERT INTO title VALUES (new.who); END",
  ])("leave search on: %s", async (trigger) => {
    const served = await openSqlite(`${schema} CREATE TRIGGER t ${trigger}`, { tables });
    expect(await served.rows(search)).toEqual([[1]]);
  });

  test.each([
    [`AFTER INSERT ON notes WHEN NOT new.who ${fill("new.title")}`, "notes.who"],
    [`AFTER INSERT ON notes ${fill(`new.title || "NEW".'WHO'`)}`, "notes.who"],
    [`AFTER INSERT ON notes ${fill("new.shout")}`, "notes.shout"],
    [`AFTER UPDATE OF title, who ON notes ${fill("new.title")}`, "notes.who"],
    [`AFTER INSERT ON people ${fill("new.rowid")}`, "people.id"],
    [`AFTER INSERT ON notes ${fill("(SELECT max(who) FROM notes)")}`, "notes"],
    [`AFTER INSERT ON notes WHEN new.title IN title ${fill("new.title")}`, "title"],
    [`AFTER INSERT ON title ${fill("new.word")}`, "title"],
    [`INSTEAD OF INSERT ON inbox ${fill("new.word")}`, "inbox"],
  ])("turn it off, also while the server runs: %s", async (trigger, named) => {
    const served = await openSqlite(schema, { tables });
    expect(await served.rows(search)).toEqual([[1]]);
    writeSqlite(`CREATE TRIGGER t ${trigger}`, served.db);
    expect((await served.ask(search)).error?.message).toContain('search of "f" is off');
    const { owner } = served.gateway;
    expect((await owner.advise(await owner.views())).join()).toMatch(new RegExp(`its trigger t .* ${named},`));
  });
});

test.each([
  [{ docs: ALL, notes: { public_columns: ["title", "story", "author", "shelf"] } }, true],
  [{ docs: ALL, loans: { masks: { item: "pseudonym" } } }, true],
  [{ docs: ALL, notes: { public_columns: ["id"] } }, false],
  [{ docs: { ...ALL, sealed: true }, loans: { masks: { item: "pseudonym" } } }, false],
  [{ outside: ALL, notes: ALL, loans: { masks: { item: "pseudonym" } } }, false],
])("start-up warns that rowids may repeat a masked number: %j", async (tables, isWarned) => {
  const [{ role, disclosure }] = await (await openSqlite(library(), { tables })).gateway.owner.views();
  expect(warningsFor(role, disclosure).join().includes("shows its rowids")).toBe(isWarned);
});

test("check says when only allow_sensitive is missing", async () => {
  const { owner } = (await openSqlite("CREATE VIRTUAL TABLE f USING fts5 (title, body)", { tables: { f: ALL } }))
    .gateway;
  expect((await owner.advise(await owner.views())).join()).toContain("body is not in allow_sensitive");
});

test("the schema says which tables can be searched", async () => {
  const tables = { docs: { ...ALL, description: "Stories." }, older: { ...ALL, sealed: true } };
  const { data } = await (await openSqlite(library(), { tables })).call(inspectSchema({}));
  expect(data.tables.map(({ description }) => description)).toEqual([
    expect.stringMatching(/^Stories\. .*FTS5.*`docs` MATCH/),
    undefined,
  ]);
});
