import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../support/command.ts";
import { tempFolder } from "../support/files.ts";

test("the demo tours a shop that is the same each time, and both example policies fit it", async () => {
  const [folder, temporary] = [join(tempFolder(), "new folder"), tempFolder()];
  const env = { TMPDIR: temporary, TEMP: temporary };
  const [{ status, stdout, stderr }] = await Promise.all([run(["demo", folder]), run(["demo"], { env })]);
  expect([status, stderr]).toEqual([0, ""]);
  expect(stdout).toMatch(
    /Restricted: payment_methods.*spent the most.*\*\*\*@.*is restricted.*read-only SELECT.*denied/s,
  );
  expect(stdout).toMatch(
    /pay_by_department.*Marketing +6 .*\(3 rows\).*tickets_from.*\(1 row\).*a match on it is real/s,
  );
  expect(stdout).not.toMatch(/\w@example/i);
  const db = join(folder, "shop.db");
  expect(readFileSync(db).equals(readFileSync(join(temporary, readdirSync(temporary)[0], "shop.db")))).toBe(true);

  const emailUnder = async (policy) => {
    const flags = ["--db", db, "--policy", policy, "--audit", "off", "--json"];
    return JSON.parse((await run(["query", "SELECT email FROM customers LIMIT 1", ...flags])).stdout);
  };
  expect((await emailUnder("examples/open-policy.yaml")).rows).toEqual([["***"]]);
  expect((await emailUnder("examples/policy.yaml")).data.rows).toEqual([["***@example.net"]]);
});

test.each(["shop.db", "policy.yaml"])("it never overwrites %s", async (name) => {
  const folder = tempFolder();
  writeFileSync(join(folder, name), "mine");
  expect(await run(["demo", folder])).toMatchObject({ status: 2, stderr: expect.stringContaining("already exists") });
  expect([readdirSync(folder), readFileSync(join(folder, name), "utf8")]).toEqual([[name], "mine"]);
});
