import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempFolder, writePolicy } from "../../../support/files.ts";
import { open } from "../../../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../../../support/shop.ts";
import { canMount, serveOnSmallDisk } from "../../../support/small-disk.ts";

const NO_DATA = { data: null, error: { code: "INTERNAL_ERROR" } };

export function auditDrills({ write }) {
  test("no data is given while it cannot be written", async () => {
    const audit = join(tempFolder(), "audit.log");
    const server = await open(await write(SHOP), SHOP_POLICY, { audit });
    rmSync(audit);
    mkdirSync(audit);
    expect(await server.ask("SELECT count(*) FROM orders")).toMatchObject(NO_DATA);
    rmSync(audit, { recursive: true });
    expect(await server.rows("SELECT count(*) FROM orders")).toEqual([[3]]);
    expect(server.audit().map(({ tool }) => tool)).toEqual(["audit_gap", "test"]);
  });

  test.runIf(canMount)("on a full disk: no data until there is room, and every answer has a whole line", async () => {
    const disk = tempFolder();
    const flags = ["--db", await write(SHOP), "--policy", writePolicy(SHOP_POLICY), "--audit", join(disk, "audit.log")];
    const { ask, onDisk } = await serveOnSmallDisk(disk, flags);
    expect((await ask("SELECT 1")).ok).toBe(true);
    expect(() => writeFileSync(onDisk("filler"), Buffer.alloc(2 ** 21))).toThrow("ENOSPC");
    // Longer than what is left of the log's last block, so that half of its line is written.
    expect(await ask("SELECT 2".padEnd(9000))).toMatchObject(NO_DATA);
    expect(await ask("SELECT 3")).toMatchObject(NO_DATA);
    rmSync(onDisk("filler"));
    expect((await ask("SELECT 4")).ok).toBe(true);
    const [first, , gap, last] = readFileSync(onDisk("audit.log"), "utf8").split("\n");
    expect([first, last].map((line) => JSON.parse(line).sql)).toEqual(["SELECT 1", "SELECT 4"]);
    expect(JSON.parse(gap).reason).toContain("lost: 2.");
  });
}
