import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CLEAN_ENV } from "../support/command.ts";
import { tempFolder, writePolicy, writeSqlite } from "../support/files.ts";
import { rawServer } from "../support/processes.ts";
import { SHOP, SHOP_POLICY } from "../support/shop.ts";

const disk = tempFolder();
/** Mounts a 1 MB disk that only the command after it can see, and that goes away with it. */
const ON_SMALL_DISK = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=1m none "$0" && exec "$@"', disk];
const canMount = spawnSync(ON_SMALL_DISK[0], [...ON_SMALL_DISK.slice(1), "true"]).status === 0;

const LARGE =
  "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 9000) SELECT i, hex(randomblob(5000)) AS v FROM n";
const db = writeSqlite(`${SHOP}; CREATE VIEW large AS ${LARGE}`);
const policy = { tables: { ...SHOP_POLICY.tables, large: { public_columns: "all", rows: "i > 0" } } };

async function start(flags, env) {
  const server = await rawServer(
    ["--db", db, "--policy", writePolicy(policy), ...flags],
    { env: { ...CLEAN_ENV, ...env } },
    ON_SMALL_DISK,
  );
  let id = 0;
  const ask = async (sql) => {
    server.query(++id, sql);
    return (await server.replyTo(id)).result.structuredContent;
  };
  return { ask, onDisk: (name) => join(`/proc/${server.child.pid}/root`, disk, name) };
}

describe.runIf(canMount)("a full disk (needs Linux namespaces)", () => {
  test("under the audit log: no data until there is room, and every answer has a whole line", async () => {
    const { ask, onDisk } = await start(["--audit", join(disk, "audit.log")]);
    expect((await ask("SELECT 1")).ok).toBe(true);
    expect(() => writeFileSync(onDisk("filler"), Buffer.alloc(2 ** 21))).toThrow("ENOSPC");
    // Longer than what is left of the log's last block, so that half of its line is written.
    expect(await ask("SELECT 2".padEnd(9000))).toMatchObject({ data: null, error: { code: "INTERNAL_ERROR" } });
    expect(await ask("SELECT 3")).toMatchObject({ data: null, error: { code: "INTERNAL_ERROR" } });
    rmSync(onDisk("filler"));
    expect((await ask("SELECT 4")).ok).toBe(true);
    const [first, , last] = readFileSync(onDisk("audit.log"), "utf8").split("\n");
    expect([first, last].map((line) => JSON.parse(line).sql)).toEqual(["SELECT 1", "SELECT 4"]);
  });

  test.each([
    ["a sort", `SELECT length(group_concat(length(v))) FROM (${LARGE} ORDER BY v LIMIT -1)`],
    ["a masked copy", "SELECT count(*) FROM large"],
  ])("under the temporary files of %s: a refusal, and the next call is answered", async (_, sql) => {
    const { ask } = await start([], { SQLITE_TMPDIR: disk });
    expect((await ask(sql)).error).toMatchObject({
      code: "RESOURCE_LIMIT",
      message: expect.stringContaining("temporary space"),
    });
    expect((await ask("SELECT email FROM customers LIMIT 1")).data.rows).toEqual([[null]]);
  });
});
