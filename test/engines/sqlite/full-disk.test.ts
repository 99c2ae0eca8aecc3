import { describe, expect, test } from "vitest";
import { tempFolder, writePolicy, writeSqlite } from "../../support/files.ts";
import { SHOP, SHOP_POLICY } from "../../support/shop.ts";
import { canMount, serveOnSmallDisk } from "../../support/small-disk.ts";

const LARGE =
  "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 9000) SELECT i, hex(randomblob(5000)) AS v FROM n";
const db = writeSqlite(`${SHOP}; CREATE VIEW large AS ${LARGE}`);
const policy = writePolicy({ tables: { ...SHOP_POLICY.tables, large: { public_columns: "all", sealed: true } } });

describe.runIf(canMount)("a full disk (needs Linux namespaces)", () => {
  test.each([
    ["a sort", `SELECT length(group_concat(length(v))) FROM (${LARGE} ORDER BY v LIMIT -1)`],
    ["a masked copy", "SELECT count(*) FROM large"],
  ])("under the temporary files of %s: a refusal, and the next call is answered", async (_, sql) => {
    const disk = tempFolder();
    const { ask } = await serveOnSmallDisk(disk, ["--db", db, "--policy", policy], { SQLITE_TMPDIR: disk });
    expect((await ask(sql)).error).toMatchObject({
      code: "RESOURCE_LIMIT",
      message: expect.stringContaining("temporary space"),
    });
    expect((await ask("SELECT email FROM customers LIMIT 1")).data.rows).toEqual([[null]]);
  });
});
