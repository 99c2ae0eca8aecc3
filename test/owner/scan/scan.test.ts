import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect, test } from "vitest";
import { scan } from "../../../src/owner/scan/scan.ts";
import { UnmaskedReader } from "../../../src/owner/unmasked-reader.ts";
import { run } from "../../support/command.ts";
import { tempFolder, writePolicy, writeSqlite } from "../../support/files.ts";
import { asRole, describePostgres, PASSWORD, writePostgres } from "../../support/postgres.ts";

const numbers = (count) => `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
const open = { public_columns: "all", allow_sensitive: "all" };
const hiding = (...columns) => ({ ...open, masks: Object.fromEntries(columns.map((name) => [name, "hide"])) });

const scanned = (database, policy, mostValues) =>
  scan({ scan: true, policy: writePolicy({ database, ...policy }), tell() {} }, () => {}, mostValues);
const rowsById = ({ databases }) =>
  Object.fromEntries(databases.flatMap(({ findings }) => findings.map(({ id, rows }) => [id, rows])));
const command = (database, policy, ...flags) =>
  run(["check", "--scan", "--policy", writePolicy({ database, ...policy }), ...flags]);

const TRADERS = `
  CREATE TABLE customers (id int PRIMARY KEY, company_name text, contact_name text, tenant int, gone int);
  INSERT INTO customers VALUES (1, 'Acme Ltd', 'Wile Coyote', 1, 0), (2, 'ZOË QUIXLEY Plumbing', 'Zoe Quixley', 2, 1),
    (3, 'Globex', 'Hank Scorpio', 2, 0);`;
const TRADER = "customers.company_name=customers.contact_name";
const traders = (more) => ({ tables: { customers: { ...hiding("contact_name"), ...more } } });

function onEveryEngine(write) {
  const found = async (sql, policy) => {
    const result = await scanned(await write(sql), policy);
    expect(result.databases[0].unread).toEqual([]);
    return rowsById(result);
  };

  test("names a public column that holds a hidden name, says what to do, and prints no value", async () => {
    const db = await write(TRADERS);
    const [text, json] = [await command(db, traders()), await command(db, traders(), "--json")];
    expect([text.status, json.status]).toEqual([1, 1]);
    expect(text.stdout).toMatch(/customers\.company_name\n.*values of customers\.contact_name +1 .*Mask it with hide/s);
    expect(text.stdout).toContain("Read 3 rows of 1 table: 4 public columns, searched for the values of 1 hidden one.");
    expect(JSON.parse(json.stdout)).toMatchObject({
      clean: false,
      databases: [{ findings: [{ id: TRADER, rows: 1 }] }],
    });
    expect(JSON.stringify([text, json])).not.toMatch(new RegExp(`quixley|plumbing|${PASSWORD}`, "i"));
  });

  test("reads each row once, to the last, across transactions", async () => {
    const db = await write(`CREATE TABLE t (id int PRIMARY KEY, status text, owner text);
      ${numbers(210_000)} INSERT INTO t SELECT i, CASE i WHEN 209999 THEN 'ask jo@example.org' ELSE 'paid' END, 'x' FROM n`);
    const result = await scanned(db, { tables: { t: hiding("owner") } });
    expect([rowsById(result), result.databases[0].read.rows]).toEqual([{ "t.status=email": 1 }, 210_000]);
  });

  test("finds a name of two columns in another table, and what an unlisted table holds", async () => {
    const sql = `CREATE TABLE people (id int, first_name text, last_name text);
      INSERT INTO people VALUES (1, 'Jane', 'Doe'), (2, 'Mark', 'Page');
      CREATE TABLE staff (id int, phone text, team text); INSERT INTO staff VALUES (1, '+44 7700 900123', 'Night shift');
      CREATE TABLE jobs (label text);
      INSERT INTO jobs VALUES ('for DOE, Jane'), ('mark the next page'), ('ring 447700900123'), ('Night shift');`;
    expect(await found(sql, { tables: { people: hiding("first_name", "last_name"), jobs: open } })).toEqual({
      "jobs.label=people.first_name+last_name": 1,
      "jobs.label=staff.phone": 1,
    });
  });

  test("searches computed columns and views", async () => {
    const sql = `${TRADERS} CREATE VIEW cards AS SELECT 'Dear ' || contact_name AS greeting FROM customers`;
    const customers = {
      public_columns: ["id"],
      computed: { loud: "upper(contact_name)", size: "length(contact_name)" },
    };
    expect(await found(sql, { tables: { customers, cards: open } })).toEqual({
      "customers.loud=customers.contact_name": 3,
      "cards.greeting=customers.contact_name": 3,
    });
  });

  test("searches what a mask leaves, for what masks take out", async () => {
    const sql = `${TRADERS} CREATE TABLE t (body text, doc json, tag text); INSERT INTO t VALUES
      ('Write to a@example.org or ring 0161 496 0000 9', '{"kept": "ok", "mail": "b@example.org", "by": "Ada Brightwell"}', 'x'),
      ('Ask Hank Scorpio', '{"kept": ["Wile\\u0020Coyote"]}', 'ada brightwell: 016149600009')`;
    const t = { ...open, masks: { body: "scrub", doc: { json_keys: ["kept"] } } };
    expect(await found(sql, { tables: { customers: hiding("contact_name", "company_name"), t } })).toEqual({
      "t.body=customers.contact_name": 1,
      "t.doc=customers.contact_name": 1,
      "t.tag=t.body": 1,
      "t.tag=t.doc": 1,
    });
  });

  test("finds what a mask takes out of a cell in what it leaves of the same column", async () => {
    const sql = `CREATE TABLE t (doc json, body text, code text); INSERT INTO t VALUES
      ('{"customer": "Zoe Quixley", "title": "Refund for Zoe Quixley"}', 'ring 0161 496 0000, or 0161,496,0000', 'x9f3k2m7q'),
      ('{"customer": "Hank Scorpio", "title": "Refund"}', 'see www.example.org or ask a@example.org', NULL)`;
    const masks = { doc: { json_keys: ["title"] }, body: "scrub", code: { keep_first: 9 } };
    expect(await found(sql, { tables: { t: { ...open, masks } } })).toEqual({ "t.doc=t.doc": 1, "t.body=t.body": 1 });
  });

  test("reads long numbers in JSON, and JSON inside JSON or after other text", async () => {
    const twice = (value) => JSON.stringify({ body: JSON.stringify(value) });
    const sql = `CREATE TABLE t (doc text, a text, b text, c text, d text); INSERT INTO t VALUES
      ('{"account": 12345678901234567891}', 'to 12345678901234567891', NULL, NULL, NULL),
      ('${twice({ by: "Nora Doe" })}', NULL, '${twice({ text: "Hi,\nNora Doe" })}', 'sent {"text": "Hi,\\nNora Doe"}',
        '${JSON.stringify({ login: "CORP\\nora.doe" })}')`;
    expect(Object.keys(await found(sql, { tables: { t: hiding("doc") } }))).toEqual(
      [..."abcd"].map((name) => `t.${name}=t.doc`),
    );
  });

  test("a customer with many orders is no status", async () => {
    const sql = `CREATE TABLE orders (customer_name text, stage text); CREATE TABLE log (line text);
      ${numbers(20)} INSERT INTO orders SELECT 'Zoe Quixley', 'In transit' FROM n;
      INSERT INTO log VALUES ('Zoe Quixley is in hospital'), ('lost in transit')`;
    const tables = { orders: hiding("customer_name", "stage"), log: open };
    expect(await found(sql, { tables })).toEqual({ "log.line=orders.customer_name": 1 });
  });

  test("says `at least` where roles read different rows, unless one reads them all", async () => {
    const db = await write(`CREATE TABLE t (id int PRIMARY KEY, label text);
      ${numbers(10)} INSERT INTO t SELECT i, 'a@example.org' FROM n`);
    const roles = {
      a: { tables: { t: { ...open, rows: "id < 5" } } },
      b: { tables: { t: { ...open, rows: "id > 4" } } },
    };
    expect((await command(db, { tables: {}, roles })).stdout).toMatch(/addresses +at least 6 .*Read at least 6 rows/s);
    expect((await command(db, { tables: { t: open }, roles })).stdout).toMatch(/addresses +10 .*Read 10 rows/s);
  });

  test("searches only those groups of a summary that it shows", async () => {
    const sql = `CREATE TABLE staff (id int PRIMARY KEY, boss text, team text, pay int);
      ${numbers(6)} INSERT INTO staff SELECT i, CASE WHEN i < 6 THEN 'a@example.org' ELSE 'b@example.org' END,
        CASE WHEN i < 6 THEN 'Night shift' ELSE 'c@example.org' END, 100 FROM n`;
    const by = (column) => ({ from: "staff", by: [column], measures: { total: { sum: "pay" } } });
    const policy = {
      tables: { staff: { public_columns: ["id"] } },
      summaries: { bosses: by("boss"), teams: by("team") },
    };
    expect(await found(sql, policy)).toEqual({ "bosses.boss=email": 1 });
  });

  test("leaves out only the rows that no caller of a role can read, and needs no variable or key", async () => {
    const filters = {
      fixed: "gone = 0",
      tenant: "tenant = :tenant",
      both: "tenant = :tenant AND gone = 0",
      either: "gone = 0 AND id > 0 OR tenant = :tenant",
      between: "id BETWEEN :low AND 3",
      all: "all",
      steady: "NOT (coalesce(gone, 0) IN (1))",
      clock: "(gone = 0 OR CAST(current_date AS text) < '2000')",
    };
    const masks = { contact_name: "pseudonym" };
    const roles = Object.fromEntries(Object.entries(filters).map(([name, rows]) => [name, traders({ rows, masks })]));
    roles.sees = { tables: { customers: open } };
    const { databases } = await scanned(await write(TRADERS), { tables: {}, roles });
    expect(databases[0].findings).toMatchObject([
      { id: TRADER, roles: ["tenant", "either", "between", "all", "clock"] },
    ]);
  });

  test("follows `via` to rows that nobody can read", async () => {
    const sql = `CREATE TABLE a (id int PRIMARY KEY, gone int); INSERT INTO a VALUES (1, 0), (2, 1);
      CREATE TABLE b (id int PRIMARY KEY, a_id int REFERENCES a, label text);
      INSERT INTO b VALUES (1, 1, 'x@example.org'), (2, 2, 'y@example.org')`;
    const tables = { a: { ...open, rows: "gone = 0" }, b: { ...open, rows: { via: "a_id" } } };
    expect(await found(sql, { tables })).toEqual({ "b.label=email": 1 });
  });

  test("a cell that was cut does not look clean, unless the gap is accepted", async () => {
    const long = "word ".repeat(700_000);
    const db = await write(
      `CREATE TABLE t (page text, secret text); INSERT INTO t VALUES ('${long} a@example.org', 'other ${long.toUpperCase()}')`,
    );
    const policy = { tables: { t: hiding("secret") } };
    const { status, stdout } = await command(db, policy, "--accept", "t.page");
    expect(status).toBe(2);
    expect(stdout).toMatch(/Not read: t\.page: 1 cell cut after .*The scan is incomplete/s);
    expect((await command(db, policy, "--accept", "t.page=unread")).status).toBe(0);
  });

  test("with more hidden values than fit, it makes several passes and loses none", async () => {
    const db = await write(`CREATE TABLE t (id int PRIMARY KEY, label text, owner text);
      ${numbers(1000)} INSERT INTO t SELECT i, 'for Person ' || (2001 - i) || ' today', 'Person ' || (1000 + i) FROM n`);
    const result = await scanned(db, { tables: { t: hiding("owner") } }, 300);
    expect(rowsById(result)).toEqual({ "t.label=t.owner": 1000 });
    expect(result.databases[0].read).toMatchObject({ rows: 1000, passes: 4 });
  });
}

/** `failing` fails on the second row with a message that quotes its value. */
function namesTableThatFails(write, failing) {
  test("a table that fails is named without the engine's message, and the others are still read", async () => {
    const db =
      await write(`CREATE TABLE a (id int PRIMARY KEY, secret text); INSERT INTO a VALUES (1, NULL), (2, 'Quixley');
      CREATE TABLE b (label text); INSERT INTO b VALUES ('fine')`);
    const ran = await command(db, { tables: { a: { ...hiding("secret"), computed: { c: failing } }, b: open } });
    expect(ran.status).toBe(2);
    expect(ran.stdout).toMatch(/Read 3 rows of 2 tables.*Not read: a: .*failed on a row.*The scan is incomplete/s);
    expect(ran.stdout + ran.stderr).not.toContain("Quixley");
  });
}

async function readRaw(address, table, columns, onRow) {
  const reader = await UnmaskedReader.open({ address });
  const read = { table: reader.schema.relations.find(({ name }) => name === table), columns, longestCell: 100 };
  await reader.readRaw(read, onRow).finally(() => reader.close());
}

describe("on SQLite", () => {
  onEveryEngine(writeSqlite);
  namesTableThatFails(writeSqlite, "json_extract('{}', secret)");

  test.each([
    ["a plain table", "", "(a, b, rowid)"],
    ["a table without rowid", "", "(a PRIMARY KEY, b, rowid) WITHOUT ROWID"],
    ["UTF-16", "PRAGMA encoding = 'UTF-16le';", "(a, b, rowid)"],
  ])("reads past a NUL and in blobs, and tells of bytes that are no text, in %s", async (_, pragma, definition) => {
    const hex = Buffer.from("b@example.org").toString("hex");
    const db = writeSqlite(`${pragma} CREATE TABLE t ${definition}; INSERT INTO t VALUES
      (1, 'ok' || char(0) || 'a@example.org', 0), (2, x'${hex}', 0), (3, x'ffd8ff', 0), (char(127), 'c@example.org', 0)`);
    const result = await scanned(db, { tables: { t: open } });
    expect(rowsById(result)).toEqual({ "t.b=email": 3 });
    expect(result).toMatchObject({
      databases: [{ notes: [{ column: "b", reason: expect.stringContaining("1 binary") }] }],
    });
  });

  test("a writer gets its turn while a table is being read", async () => {
    const db = writeSqlite(`CREATE TABLE t (label); ${numbers(3000)} INSERT INTO t SELECT printf('%.90c', 'x') FROM n;
      INSERT INTO t SELECT label FROM t, (SELECT 1 UNION SELECT 2 UNION SELECT 3)`);
    const writer = new DatabaseSync(db, { timeout: 0 });
    const labels = [];
    await readRaw(db, "t", [{ name: "label" }], ([label]) => {
      if (labels.push(label) % 500 > 0) return;
      // A slow reader, so that the table outlasts a transaction.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
      try {
        writer.exec("UPDATE t SET label = 'written' WHERE rowid = 12000");
      } catch (error) {
        expect(error.message).toContain("locked");
      }
    });
    writer.close();
    expect([labels.length, labels.at(-1)]).toEqual([12_000, "written"]);
  });
});

describePostgres("on PostgreSQL", () => {
  onEveryEngine(writePostgres);
  namesTableThatFails(writePostgres, "secret::int");

  test("reads arrays, bytea, addresses and partitions, and takes a materialised view without data as empty", async () => {
    const db = await writePostgres(`CREATE SCHEMA s;
      CREATE TABLE s."T" (id int PRIMARY KEY, aliases text[], ip inet, tags text[], raw bytea) PARTITION BY HASH (id);
      CREATE TABLE s.part PARTITION OF s."T" FOR VALUES WITH (MODULUS 1, REMAINDER 0);
      INSERT INTO s."T" VALUES (1, '{"Jane Doe",x}', '198.51.100.23', '{}', 'a@example.org'),
        (2, NULL, NULL, ARRAY[E'by\\njane doe', 'from 198.51.100.23'], NULL);
      CREATE MATERIALIZED VIEW later AS SELECT 1 AS one WITH NO DATA`);
    const result = await scanned(db, { tables: { "s.T": hiding("aliases", "ip"), later: open } });
    expect(rowsById(result)).toEqual({ "s.T.tags=s.T.aliases": 1, "s.T.tags=s.T.ip": 1, "s.T.raw=email": 1 });
    expect(result.databases[0].unread).toEqual([]);
  });

  test("a role that may not read the hidden columns does not get a clean scan", async () => {
    const db = await writePostgres(`${TRADERS} CREATE ROLE scanner LOGIN PASSWORD 'scanner';
      GRANT SELECT (id, company_name, tenant, gone) ON customers TO scanner`);
    const { status, stdout } = await command(asRole(db, "scanner"), {
      tables: { customers: hiding("contact_name", "gone") },
    });
    expect(status).toBe(2);
    expect(stdout).toContain("Not read: customers.contact_name: the connected role may not read it.");
  });

  test.each([
    "owner = current_user",
    "owner = USER",
    "owner = current_setting('application_name')",
    "owner = public.me()",
    "id IN (SELECT id FROM mine)",
    "due < now()",
    "due < 'today'",
  ])("the server may get other rows than the scan from %s, so all are read", async (condition) => {
    const db = await writePostgres(`CREATE TABLE t (id int, owner text, due date, label text);
      INSERT INTO t VALUES (1, 'app', '2999-01-01', 'a@example.org'), (2, 'app', '2999-01-01', 'b@example.org');
      CREATE FUNCTION me() RETURNS text STABLE LANGUAGE sql AS 'SELECT current_user::text';
      CREATE VIEW mine AS SELECT id FROM t WHERE owner = current_user`);
    const tables = { t: { ...open, rows: `${condition} AND id = 1` } };
    expect(rowsById(await scanned(db, { tables }))).toEqual({ "t.label=email": 1 });
  });

  test("tells of row security on each table that it reads, listed or not", async () => {
    const db = await writePostgres(`CREATE TABLE customers (full_name text); CREATE TABLE jobs (label text);
      ALTER TABLE customers ENABLE ROW LEVEL SECURITY; ALTER TABLE jobs ENABLE ROW LEVEL SECURITY;
      CREATE ROLE outsider LOGIN PASSWORD 'outsider'; GRANT SELECT ON customers, jobs TO outsider`);
    const { stdout } = await command(asRole(db, "outsider"), { tables: { jobs: open } });
    expect(stdout).toMatch(/Not searched: customers.* jobs: the rows that the database withholds/);
  });

  test("no transaction lasts for the whole of a long table", async () => {
    const db = await writePostgres(
      "CREATE TABLE t (a int, b text, PRIMARY KEY (b, a)); INSERT INTO t SELECT i, 'k' || i % 3 FROM generate_series(1, 100010) i",
    );
    const [starts, keys] = [new Set(), new Set()];
    await readRaw(db, "t", [{ name: "a" }, { name: "start", computed: "now()" }], ([key, start]) => {
      keys.add(key);
      starts.add(start);
    });
    expect([keys.size, starts.size]).toEqual([100_010, 2]);
  });
});

describe("the command", () => {
  test("finds nothing on the demo's policy, without its key, and writes nothing", async () => {
    const folder = tempFolder();
    await run(["demo", folder]);
    rmSync(join(folder, "pseudonym.key"));
    const files = () => readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "latin1")]);
    const before = files();
    const { status, stdout } = await run(["check", "--scan", "--policy", join(folder, "policy.yaml")]);
    expect([status, stdout]).toEqual([0, expect.stringMatching(/^Read 4,370 rows of 8 tables.*\nNo findings\.\n$/)]);
    expect(files()).toEqual(before);

    const loose = { tables: { customers: { public_columns: ["id"] }, tickets: open } };
    const found = rowsById(await scanned(join(folder, "shop.db"), loose));
    expect(found).toMatchObject({ "tickets.sender=email": 200, "tickets.details=customers.name": 200 });
  });

  test("covers each role's database, or only that of --role", async () => {
    const [first, second] = [writeSqlite(TRADERS), writeSqlite(`${TRADERS} DELETE FROM customers WHERE id = 2`)];
    const policy = { ...traders(), roles: { other: { database: second, ...traders() } } };
    const { databases } = JSON.parse((await command(first, policy, "--json")).stdout);
    expect(databases.map(({ database, findings }) => [database, findings.length])).toEqual([
      [first, 1],
      [second, 0],
    ]);
    expect((await command(first, policy, "--role", "other")).status).toBe(0);
  });

  test.each([
    [TRADER, 0, "No findings, and 1 accepted."],
    ["customers.company_*", 0, "No findings, and 1 accepted."],
    ["customers.company_name=email", 1, "Note: --accept customers.company_name=email matches nothing."],
  ])("--accept %s", async (glob, status, line) => {
    const ran = await command(writeSqlite(TRADERS), traders(), "--accept", glob);
    expect(ran).toMatchObject({ status, stdout: expect.stringContaining(line) });
  });

  test("drift exits 1, whether the policy still fits or not", async () => {
    const [db, fingerprint] = [writeSqlite(TRADERS), "0".repeat(64)];
    const fits = await command(db, { fingerprint, tables: { customers: { public_columns: ["id"] } } });
    expect(fits).toMatchObject({ status: 1, stdout: expect.stringMatching(/Drift: .*No findings/s) });
    const lost = await command(db, { fingerprint, tables: { customers: { public_columns: ["dropped"] } } });
    expect(lost).toMatchObject({ status: 1, stdout: expect.stringContaining("Nothing was scanned") });
  });

  test.each([
    [["--scan", "--pin"], "does not go with --pin"],
    [["--scan", "--risky"], "one after the other"],
    [["--accept", "a.b"], "--accept is for the findings of --scan"],
  ])("refuses %j", async (flags, words) => {
    const policy = writePolicy({ database: writeSqlite(TRADERS), ...traders() });
    const ran = await run(["check", "--policy", policy, ...flags]);
    expect(ran).toMatchObject({ status: 2, stderr: expect.stringContaining(words) });
  });
});
