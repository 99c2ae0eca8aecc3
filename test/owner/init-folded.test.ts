import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../support/command.ts";
import { checked, draftOf } from "../support/draft.ts";
import { tempFolder, writePolicy, writeSqlite } from "../support/files.ts";
import { describePostgres, runSql, writePostgres } from "../support/postgres.ts";

const [PLAIN, FOLDED] = ["pseudonym", "pseudonym(folded)"];

test("e-mail and case-blind columns are folded, with every key that leads to them", async () => {
  const draft = await draftOf(`
    CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT UNIQUE, username TEXT COLLATE NOCASE UNIQUE,
      ssn TEXT UNIQUE, passport_number TEXT COLLATE RTRIM, last_name TEXT COLLATE NOCASE UNIQUE, city TEXT COLLATE NOCASE);
    CREATE TABLE posts (id INTEGER PRIMARY KEY, a TEXT REFERENCES users (email), b TEXT REFERENCES users (username),
      c TEXT REFERENCES users (ssn), d TEXT REFERENCES users (last_name), body TEXT)`);
  const { shows, warnings } = await draft.check();
  expect(shows).toMatchObject({
    ...{ "users.email": FOLDED, "users.username": FOLDED, "users.ssn": PLAIN, "users.last_name": FOLDED },
    ...{ "posts.a": FOLDED, "posts.b": FOLDED, "posts.c": PLAIN, "posts.d": FOLDED },
    ...{ "users.passport_number": PLAIN, "users.city": "public", "posts.body": "hide" },
  });
  expect(warnings).toEqual([]);
});

test("an e-mail key that holds two spellings of an address stays plain, or a join would count rows twice", async () => {
  const draft = await draftOf(`
    CREATE TABLE users (email TEXT PRIMARY KEY); INSERT INTO users VALUES ('Ada@x.org'), ('ada@x.org');
    CREATE TABLE orders (id INTEGER PRIMARY KEY, buyer_email TEXT REFERENCES users (email), reply_email TEXT)`);
  const { shows } = await draft.check();
  expect(shows).toMatchObject({ "users.email": PLAIN, "orders.buyer_email": PLAIN, "orders.reply_email": FOLDED });
});

/** What each column shows after `migration` and `init --update`, under a policy that `change` made of the draft. */
async function updated(sql, change, migration) {
  const draft = await draftOf(sql);
  const before = change(draft.read());
  writePolicy(before, draft.policy);
  expect(await draft.migrate(migration)).toMatchObject({ status: 0, stderr: "" });
  return { ...(await draft.check()), draft };
}

const USERS = "CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT UNIQUE)";
const asPlain = (text) => text.replace("email: { pseudonym: folded }", "email: pseudonym");
const INVITES = "CREATE TABLE invites (id INTEGER PRIMARY KEY, email TEXT REFERENCES users (email), reply_email TEXT)";

test.each([
  [PLAIN, asPlain],
  [FOLDED, (text) => text],
])("--update keeps %s, and gives it to a new column that joins it", async (form, change) => {
  const { shows, warnings } = await updated(USERS, change, INVITES);
  expect(shows).toMatchObject({ "users.email": form, "invites.email": form, "invites.reply_email": FOLDED });
  expect(warnings).toEqual([]);
});

test("a new parent takes the form of the key that leads to it", async () => {
  const { shows } = await updated(INVITES, (text) => text.replaceAll("{ pseudonym: folded }", "pseudonym"), USERS);
  expect(shows).toMatchObject({ "users.email": PLAIN, "invites.email": PLAIN });
});

test("mask_by_name chooses the form of a new column, unless that would break its join", async () => {
  const { shows } = await updated(USERS, (text) => `mask_by_name: { "invites.*email": pseudonym }\n${text}`, INVITES);
  expect(shows).toMatchObject({ "users.email": FOLDED, "invites.email": "hide", "invites.reply_email": PLAIN });
});

test("a role's own mask_by_name does not hide a new folded column", async () => {
  const role = 'roles: { support: { extends: base, mask_by_name: { "*email": pseudonym } } }\n';
  const { draft } = await updated(USERS, (text) => role + text, "ALTER TABLE users ADD work_email TEXT");
  expect(draft.read()).toContain(role);
});

test("a first pseudonym that is folded gets a key", async () => {
  const db = writeSqlite("CREATE TABLE users (id INTEGER PRIMARY KEY)");
  const policy = writePolicy(`database: ${JSON.stringify(db)}\ntables:\n  users: { public_columns: [id] }\n`);
  await run(["init", "--update", "--policy", policy]);
  writeSqlite("ALTER TABLE users ADD email TEXT", db);
  await run(["init", "--update", "--policy", policy]);
  expect((await checked(policy)).shows["users.email"]).toBe(FOLDED);
  expect((await run(["query", "SELECT email FROM users", "--policy", policy])).status).toBe(0);
});

describePostgres("on PostgreSQL", () => {
  test("citext and case-blind collations are folded, and a new heir keeps its parent's form", async () => {
    const db =
      await writePostgres(`CREATE EXTENSION citext; CREATE DOMAIN handle AS citext; CREATE TYPE code AS ENUM ('x');
      CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
      CREATE TABLE users (id int PRIMARY KEY, email text, username citext, login text COLLATE blind, nickname handle,
        ssn text, passport_number code)`);
    const policy = join(tempFolder(), "policy.yaml");
    const env = { PGPASSWORD: new URL(db).password };
    expect((await run(["init", "--db", db, "--out", policy])).status).toBe(0);
    expect((await checked(policy, env)).shows).toMatchObject({
      ...{ "users.email": FOLDED, "users.username": FOLDED, "users.login": FOLDED, "users.nickname": FOLDED },
      ...{ "users.ssn": PLAIN, "users.passport_number": PLAIN },
    });
    writePolicy(asPlain(readFileSync(policy, "utf8")), policy);
    await runSql(db, "CREATE TABLE admins (level int) INHERITS (users)");
    await run(["init", "--update", "--policy", policy], { env });
    expect((await checked(policy, env)).shows).toMatchObject({ "users.email": PLAIN, "admins.email": PLAIN });
  });
});
