import { describe, expect, test } from "vitest";
import { run } from "../support/command.ts";
import { writePolicy, writeSqlite } from "../support/files.ts";
import { KEY } from "../support/gateway.ts";
import { describePostgres, sharedPostgres, writePostgres } from "../support/postgres.ts";

const rowOf = (id, asBinary) => {
  const rare = ["", `, "banned": true`, `, "flags": {"old": 1}`, `, "flags": {"vip": 1}`][id - 1];
  const json = `'{"plan": 1.50, "billing": {"country": "PL", "card": ${4111 + id}}, "who": "p${id}"${rare}}'`;
  const body = `'Ask p${id}@example.org, www.example.org/${id}, 10.0.0.${id} or 555-123-456${id} about parcel ${id}'`;
  return `(${id}, 'P${id}@example.org', ${body}, ${json}, ${json}, ${asBinary(json)})`;
};

/** What a view may show of each column, and what it may not. */
const VIEWS = {
  shown: `SELECT id, body LIKE '%parcel 2' AS is_second, packed -> 'billing' ->> 'country' AS country FROM posts`,
  // A redacted value keeps its capitals and gains no spaces, so only the round with folded pseudonyms can find these.
  padding: "SELECT sender LIKE '% ' AS is_padded FROM posts",
  capitals: "SELECT substr(sender, 1, 1) = lower(substr(sender, 1, 1)) AS is_lower FROM posts",
  whole_body: "SELECT body FROM posts",
  domains: "SELECT count(*) AS n FROM posts WHERE body LIKE '%@example.org%'",
  phones: "SELECT count(*) AS n FROM posts WHERE body LIKE '%555-%'",
  whole_text: "SELECT written FROM posts",
  whos: "SELECT settings ->> 'who' AS who FROM posts",
  cards: "SELECT packed -> 'billing' ->> 'card' AS card FROM posts",
  key_in_text: "SELECT id FROM posts WHERE written LIKE '%banned%'",
  key_in_one_row: "SELECT id FROM posts WHERE settings ->> 'banned' IS NOT NULL",
  key_beside_shown: "SELECT count(packed -> 'billing' ->> 'card') AS n FROM posts",
  key_below_hidden: "SELECT id FROM posts WHERE packed -> 'flags' ->> 'vip' IS NOT NULL",
};

function proveTests(write, [json, binary], asBinary, flags) {
  const paths = { json_keys: ["plan", "billing.country"] };
  const masks = { sender: { pseudonym: "folded" }, body: "scrub", written: paths, settings: paths, packed: paths };
  const prove = async (views, rules = {}) => {
    const db = await write(`
      CREATE TABLE posts (id INTEGER PRIMARY KEY, sender TEXT UNIQUE, body TEXT, written TEXT, settings ${json}, packed ${binary});
      INSERT INTO posts VALUES ${[1, 2, 3, 4].map((id) => rowOf(id, asBinary))};
      ${views.map(([name, sql]) => `CREATE VIEW ${name} AS ${sql};`).join("")}`);
    const listed = views.map(([name]) => [name, { public_columns: "all", allow_sensitive: "all" }]);
    const policy = writePolicy({
      tables: { posts: { public_columns: ["id"], masks, ...rules }, ...Object.fromEntries(listed) },
    });
    const { status, stdout, stderr } = await run(
      ["prove", "--db", db, "--policy", policy, "--json", ...(await flags())],
      {
        env: { MCP_PSEUDONYM_KEY: KEY },
      },
    );
    expect(stdout, stderr).not.toBe("");
    return { status, ...JSON.parse(stdout) };
  };

  test("a sound policy passes, with every masked column changed and what is shown kept", async () => {
    const proof = await prove([["shown", VIEWS.shown]]);
    expect(proof).toMatchObject({ status: 0, verdict: "pass", differences: [], failed_probes: [] });
    expect(proof.scrambled).toEqual(expect.arrayContaining(Object.keys(masks).map((name) => `posts.${name}`)));
  });

  test("each view that shows what a mask hides is found", async () => {
    const leaks = Object.entries(VIEWS).filter(([name]) => name !== "shown");
    const { status, differences } = await prove(leaks);
    expect(status).toBe(1);
    expect(leaks.filter(([name]) => !differences.some((sql) => sql.includes(name)))).toEqual([]);
  });

  test.each([
    ["beside a key that a computed column reads", { computed: { who: "settings ->> 'who'" } }],
    ["in a column that is hidden whole", { masks: { settings: "hide" } }],
    ["in a redacted column", { masks: { settings: "redact" } }],
  ])("a view that shows whether a key exists is found %s", async (_, rules) => {
    const { differences } = await prove([["key_in_one_row", VIEWS.key_in_one_row]], rules);
    expect(differences.join()).toContain("key_in_one_row");
  });
}

describe("prove on SQLite", () => {
  proveTests(
    writeSqlite,
    ["TEXT", "BLOB"],
    (json) => `jsonb(${json})`,
    () => [],
  );
});

describePostgres("prove on PostgreSQL", () => {
  const scratch = async () => ["--scratch", (await sharedPostgres()).urlOf("postgres")];
  proveTests(writePostgres, ["json", "jsonb"], (json) => json, scratch);
});
