import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { writePolicy } from "../../../support/files.ts";
import { allPublic, open } from "../../../support/gateway.ts";
import { asOwner } from "../as-owner.ts";

const TABLES = `CREATE TABLE busy (id INTEGER); INSERT INTO busy VALUES (1);
  CREATE TABLE free (id INTEGER); INSERT INTO free VALUES (2); CREATE TABLE other (id INTEGER)`;

export function lockDrills(harness) {
  const { write, locks } = harness;
  const owner = asOwner(harness);

  test("a held lock gives 'try again', and the next call is answered", async () => {
    const server = await open(await write(TABLES), { ...allPublic("busy"), limits: { timeout_ms: 2000 } });
    const holder = await owner.lock(server.db, "busy");
    expect((await server.ask("SELECT id FROM busy")).error).toMatchObject({
      code: "DATABASE_UNAVAILABLE",
      hint: expect.stringMatching(/[Tt]ry again/),
    });
    await holder.run("COMMIT");
    expect(await server.rows("SELECT id FROM busy")).toEqual([[1]]);
  });

  test("a lock is waited for until the deadline", async () => {
    const server = await open(await write(TABLES), { ...allPublic("busy"), limits: { timeout_ms: 100_000 } });
    const holder = await owner.lock(server.db, "busy");
    await holder.run("UPDATE busy SET id = 7");
    const waiting = server.ask("SELECT id FROM busy");
    await sleep(3000);
    await holder.run("COMMIT");
    expect((await waiting).data?.rows).toEqual([[7]]);
  });

  if (!locks?.arePerTable) return;
  describe("a caller who waits for a locked table stalls no other", () => {
    const rule = { public_columns: "all", rows: "id > 0" };
    const policy = { tables: { busy: rule, free: rule }, limits: { timeout_ms: 600_000, workers: 1 } };

    test.each(["nothing else", "a schema change", "a policy edit"])("after %s", async (change) => {
      const server = await open(await write(TABLES), policy);
      const holder = await owner.lock(server.db, "busy");
      const waiting = server.rows("SELECT id FROM busy");
      if (change === "a schema change") await owner.run(server.db, "ALTER TABLE free ADD COLUMN more INTEGER");
      if (change === "a policy edit") {
        writePolicy({ ...policy, tables: { ...policy.tables, other: rule } }, server.policyFile);
        await expect.poll(async () => (await server.ask("SELECT * FROM other")).error, { timeout: 20_000 }).toBeNull();
      }
      expect(await server.rows("SELECT id FROM free")).toEqual([[2]]);
      expect(await server.rows("SELECT 1")).toEqual([[1]]);
      await holder.run("COMMIT");
      expect(await waiting).toEqual([[1]]);
    });
  });
}
