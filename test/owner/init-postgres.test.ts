import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { run } from "../support/command.ts";
import { tempFolder } from "../support/files.ts";
import { describePostgres, PASSWORD, writePostgres } from "../support/postgres.ts";
import { runSql } from "../support/postgres-cluster.ts";

describePostgres("a draft for PostgreSQL", () => {
  const cwd = tempFolder();
  let draft, checked;
  beforeAll(async () => {
    const url = await writePostgres(`
      CREATE SCHEMA "Crm";
      CREATE TABLE "Crm"."People" (id uuid PRIMARY KEY, c1 text, origin inet, tags text[], state jsonb, joined timestamptz);
      INSERT INTO "Crm"."People" (id, c1, joined) VALUES (gen_random_uuid(), 'ada@example.org', now());
      CREATE TABLE payments (id int, person_id uuid REFERENCES "Crm"."People", amount money, iban text) PARTITION BY RANGE (id);
      CREATE TABLE payments_early PARTITION OF payments FOR VALUES FROM (0) TO (100);
      INSERT INTO payments VALUES (1, NULL, 1234.5, 'x');
      CREATE VIEW takings AS SELECT sum(amount) AS total FROM payments;
      CREATE MATERIALIZED VIEW early AS SELECT iban AS status FROM payments_early;
      CREATE TABLE items (id int, name text);
      CREATE TABLE customers () INHERITS (items);`);
    await run(["init", "--db", url], { cwd });
    draft = readFileSync(join(cwd, "policy.yaml"), "utf8");
    const { stdout } = await run(["check", "--policy", "policy.yaml", "--json"], {
      cwd,
      env: { PGPASSWORD: PASSWORD },
    });
    checked = JSON.parse(stdout);
  });

  test("names the database without its password, and works with that from the environment", () => {
    expect(draft).toMatch(/^database: "postgres:\/\/postgres@/m);
    expect(draft).not.toContain(PASSWORD);
    expect(draft).toMatch(/^error_flag: true/m);
    expect(draft).not.toMatch(/^schema:/m);
    expect(checked.roles[0].warnings).toEqual([]);
  });

  test("lists a partitioned table without its partitions, and no parent or view undoes a mask", () => {
    const shown = checked.roles[0].tables.map(({ name, columns }) => [
      name,
      columns.filter(({ shows }) => shows === "public").map((column) => column.name),
    ]);
    expect(Object.fromEntries(shown)).toEqual({
      "Crm.People": ["id", "joined"],
      customers: ["id"],
      items: ["id"],
      payments: ["id", "person_id", "amount"],
      takings: ["total"],
    });
  });

  test("check passes on the engine's advice", () => {
    expect(checked.advice.join("\n")).toContain("is a superuser");
  });
});

describePostgres("an update for PostgreSQL", () => {
  async function migrate(role, migration) {
    const cwd = tempFolder();
    const file = join(cwd, "policy.yaml");
    const url = await writePostgres(`CREATE TABLE customers (id int PRIMARY KEY, email text, visits int, joined date);
      CREATE SCHEMA app; CREATE TABLE app.ratings (id int, stars int)`);
    await run(["init", "--db", url], { cwd });
    appendFileSync(file, `roles: { narrow: ${JSON.stringify({ extends: "base", ...role })} }\n`);
    await runSql(url, migration);
    const outcome = await run(["init", "--update", "--db", url, "--policy", file]);
    return { ...outcome, policy: parse(readFileSync(file, "utf8")) };
  }

  test("a new heir of a table gets the mask that a role has on that table", async () => {
    const tables = { customers: { masks: { email: "hide" } } };
    const { status, policy } = await migrate({ tables }, "CREATE TABLE regulars (rank int) INHERITS (customers)");
    expect([status, policy.tables.regulars.masks.email]).toEqual([0, { pseudonym: "folded" }]);
    expect(policy.roles.narrow.tables.regulars).toEqual({ masks: { email: "hide" } });
  });

  test.each(["RENAME TO clients", "SET SCHEMA crm"])(
    "%s does not take a table out of the reach of a glob that has its schema",
    async (change) => {
      const role = { mask_by_name: { "public.customers.visits": "hide" } };
      const { status, stderr } = await migrate(role, `CREATE SCHEMA crm; ALTER TABLE customers ${change}`);
      expect([status, stderr]).toEqual([2, expect.stringContaining("no longer covers its column visits")]);
    },
  );

  test("a copy of a small table in another schema is kept from a role that masks the original", async () => {
    const { status, policy } = await migrate(
      { tables: { "app.ratings": { masks: { stars: "hide" } } } },
      "CREATE SCHEMA backup; CREATE TABLE backup.ratings AS TABLE app.ratings",
    );
    expect([status, policy.roles.narrow.tables["backup.ratings"]]).toEqual([0, null]);
  });
});
