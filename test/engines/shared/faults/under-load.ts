import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { Random } from "../../../fuzz/random.ts";
import { connect } from "../../../support/command.ts";
import { readAudit, writePolicy } from "../../../support/files.ts";
import { open } from "../../../support/gateway.ts";
import { eventually } from "../../../support/processes.ts";
import { asOwner } from "../as-owner.ts";

const ACCOUNTS = `
  CREATE TABLE accounts (id INTEGER PRIMARY KEY, owner VARCHAR(40), balance INTEGER);
  INSERT INTO accounts VALUES ${Array.from({ length: 2000 }, (_, at) => `(${at + 1}, 'SECRET${at + 1}', 10)`)};
  CREATE VIEW copied AS SELECT id, owner, balance FROM accounts`;
const rule = { public_columns: ["id", "balance"] };
const POLICY = { tables: { accounts: rule, copied: { ...rule, sealed: true } } };
/** The two halves agree only if the copy and the live table show one state of the database. */
const AUDIT_SQL =
  "SELECT (SELECT sum(balance) FROM copied), (SELECT count(*) FROM accounts a JOIN copied c USING (id, balance)), accounts.* FROM accounts LIMIT 1";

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

export function loadDrills(harness) {
  const { write, contents, workers, writeModes, migrations, favourIndexes, isSlow, spelling } = harness;

  test.each(Object.entries(writeModes))(
    "a busy writer and migrations never show a mixed state, under %s",
    async (_, mode) => {
      const served = await open(await write(mode + ACCOUNTS), POLICY);
      const writer = await asOwner(harness).stayConnected(served.db);
      const { atomically = (sql) => sql, swapTables } = spelling;
      const fill = `CREATE TABLE next (owner VARCHAR(40), id INTEGER PRIMARY KEY, balance INTEGER);
        INSERT INTO next (id, owner, balance) SELECT id, owner, balance FROM accounts`;
      const rebuild = swapTables
        ? `${fill}; ${swapTables("accounts", "next")}; DROP TABLE next`
        : `DROP VIEW copied; ${fill}; DROP TABLE accounts; ALTER TABLE next RENAME TO accounts;
          CREATE VIEW copied AS SELECT id, owner, balance FROM accounts`;
      const changes = migrations ?? [
        "UPDATE accounts SET balance = balance + id % 2 * 2 - 1",
        "ALTER TABLE accounts ADD COLUMN added TEXT DEFAULT 'SECRET'",
        "UPDATE accounts SET balance = balance + id % 2 * 2 - 1",
        `${favourIndexes ? "CREATE INDEX by_owner ON accounts (owner, balance);" : ""} ${spelling.analyse("accounts")}`,
        rebuild,
      ];
      const rounds = isSlow ? 12 : 40;
      const replies = await underLoad(
        () => served.ask(AUDIT_SQL),
        async (sofar) => {
          for (let round = 0; round < rounds; round++) {
            await writer.run(atomically(changes[round % changes.length]));
            const before = sofar.length;
            await eventually(() => expect(sofar.length).toBeGreaterThan(before));
          }
        },
      );
      for (const reply of replies) expectSound(reply);
      expect((await served.ask(AUDIT_SQL)).ok).toBe(true);
    },
  );

  test.runIf(workers)(
    "workers, and then the server, killed at random leave no orphan and no unlogged answer",
    async () => {
      const random = new Random(1);
      const [db, policy] = [await write(ACCOUNTS), writePolicy(POLICY)];
      const before = await contents(db);
      let answered = 0;
      for (let life = 0; life < (isSlow ? 1 : 3); life++) {
        const server = await connect(["--db", db, "--policy", policy]);
        const seen = new Set();
        const ask = () => server.call("execute_safe_query", { query: AUDIT_SQL });
        const replies = await underLoad(
          () => ask().catch(() => setTimeout(5)),
          async () => {
            for (let kills = 0; kills < 6; kills++) {
              await setTimeout(random.below(300));
              const living = await workers.list(db, server.pid);
              if (living.length > 0) await workers.kill(db, random.pick(living));
            }
            await eventually(async () => expect((await ask()).ok).toBe(true));
            for (const id of await workers.list(db, server.pid)) seen.add(id);
            process.kill(server.pid, "SIGKILL");
          },
        );
        for (const reply of replies.filter(Boolean)) expectSound(reply);
        answered += replies.filter((reply) => reply?.ok).length;
        const atRest = workers.arePooled ? ["gone", "idle"] : ["gone"];
        for (const id of seen) await eventually(async () => expect(atRest).toContain(await workers.stateOf(db, id)));
      }
      const logged = readAudit(join(dirname(policy), "audit.log")).filter(({ decision }) => decision === "allowed");
      expect(logged.length).toBeGreaterThanOrEqual(answered);
      expect((await contents(db)) === before).toBe(true);
    },
  );
}
