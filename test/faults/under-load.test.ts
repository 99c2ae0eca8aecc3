import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { Random } from "../fuzz/random.ts";
import { connect } from "../support/command.ts";
import { readAudit, writePolicy, writeSqlite } from "../support/files.ts";
import { open } from "../support/gateway.ts";
import { childrenOf, eventually, hasEnded, onLinux } from "../support/processes.ts";

const ACCOUNTS = `
  CREATE TABLE accounts (id INTEGER PRIMARY KEY, owner TEXT, balance INTEGER);
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2000) INSERT INTO accounts SELECT i, 'SECRET' || i, 10 FROM n;
  CREATE VIEW copied AS SELECT id, owner, balance FROM accounts`;
const rule = { public_columns: ["id", "balance"] };
const POLICY = { tables: { accounts: rule, copied: { ...rule, sealed: true } } };
/** The two halves agree only if the copy and the live table show one state of the database. */
const AUDIT_SQL =
  "SELECT (SELECT sum(balance) FROM copied), (SELECT count(*) FROM accounts a JOIN copied c USING (id, balance)), * FROM accounts LIMIT 1";

function expectSound(reply) {
  expect(JSON.stringify(reply)).not.toContain("SECRET");
  if (reply.ok) expect(reply.data.rows[0].slice(0, 2)).toEqual([20_000, 2000]);
  else expect(reply.error.code).toBe("DATABASE_UNAVAILABLE");
}

/** Keeps four calls in flight until `disturb` is done, and returns the replies. */
async function underLoad(ask, disturb) {
  const replies = [];
  let isOver = false;
  const callers = Array.from({ length: 4 }, async () => {
    while (!isOver) replies.push(await ask());
  });
  await disturb(replies).finally(() => {
    isOver = true;
  });
  await Promise.all(callers);
  return replies;
}

test.each(["WAL", "DELETE"])(
  "a busy writer and migrations, in journal mode %s, never show a mixed state",
  async (mode) => {
    const served = await open(writeSqlite(`PRAGMA journal_mode = ${mode}; ${ACCOUNTS}`), POLICY);
    const writer = new DatabaseSync(served.db, { timeout: 60_000 });
    writer.exec("PRAGMA synchronous = OFF");
    const rebuild = (order) => `
    DROP VIEW copied; CREATE TABLE next (${order}); INSERT INTO next (id, owner, balance) SELECT id, owner, balance FROM accounts;
    DROP TABLE accounts; ALTER TABLE next RENAME TO accounts; CREATE VIEW copied AS SELECT id, owner, balance FROM accounts`;
    const changes = [
      "UPDATE accounts SET balance = balance + iif(id % 2, 1, -1)",
      "ALTER TABLE accounts ADD added DEFAULT 'SECRET'",
      "UPDATE accounts SET balance = balance + iif(id % 2, 1, -1)",
      "CREATE INDEX by_owner ON accounts (owner, balance); ANALYZE",
      rebuild("owner, id INTEGER PRIMARY KEY, balance INTEGER"),
    ];
    const replies = await underLoad(
      () => served.ask(AUDIT_SQL),
      async (sofar) => {
        for (let round = 0; round < 40; round++) {
          writer.exec(`BEGIN IMMEDIATE; ${changes[round % changes.length]}; COMMIT`);
          const before = sofar.length;
          await eventually(() => expect(sofar.length).toBeGreaterThan(before));
        }
      },
    );
    writer.close();
    for (const reply of replies) expectSound(reply);
    expect((await served.ask(AUDIT_SQL)).ok).toBe(true);
  },
);

test.runIf(onLinux)(
  "query processes, and then the server, killed at random leave no orphan and no unlogged answer",
  async () => {
    const random = new Random(1);
    const [db, policy] = [writeSqlite(ACCOUNTS), writePolicy(POLICY)];
    const bytes = readFileSync(db);
    let answered = 0;
    for (let life = 0; life < 3; life++) {
      const server = await connect(["--db", db, "--policy", policy]);
      const seen = new Set();
      const ask = () => server.call("execute_safe_query", { query: AUDIT_SQL });
      const replies = await underLoad(
        () => ask().catch(() => setTimeout(5)),
        async () => {
          for (let kills = 0; kills < 6; kills++) {
            await setTimeout(random.below(300));
            const living = childrenOf(server.pid).filter((pid) => !hasEnded(pid));
            if (living.length > 0) process.kill(random.pick(living), "SIGKILL");
          }
          await eventually(async () => expect((await ask()).ok).toBe(true));
          for (const pid of childrenOf(server.pid)) seen.add(pid);
          process.kill(server.pid, "SIGKILL");
        },
      );
      for (const reply of replies.filter(Boolean)) expectSound(reply);
      answered += replies.filter((reply) => reply?.ok).length;
      await eventually(() => expect([...seen].every(hasEnded)).toBe(true));
    }
    const logged = readAudit(join(dirname(policy), "audit.log")).filter(({ decision }) => decision === "allowed");
    expect(logged.length).toBeGreaterThanOrEqual(answered);
    expect(readFileSync(db).equals(bytes)).toBe(true);
  },
);
