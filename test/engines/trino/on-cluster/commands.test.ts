import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { connect, run } from "../../../support/command.ts";
import { tempFolder, writePolicy } from "../../../support/files.ts";
import { describeOnTrino, newSchema } from "../../../support/trino.ts";

const SHOP = [
  `CREATE TABLE customers COMMENT 'Who buys' AS SELECT id, 'secret' || CAST(id AS varchar) || '@example.org' AS email,
    CAST(ROW('SECRET Street') AS row(street varchar)) AS address, id % 3 AS tenant_id FROM UNNEST(sequence(1, 30)) n(id)`,
  `CREATE TABLE orders WITH (partitioned_by = ARRAY['order_year']) AS SELECT id, id % 30 + 1 AS customer_id,
    CAST(id AS decimal(9, 2)) AS total, IF(id = 7, 'secret8@example.org', 'none') AS remark, 2020 + id % 3 AS order_year
    FROM UNNEST(sequence(1, 90)) n(id)`,
];
const SECRETS = /SECRET|secret\d|@example/;

describeOnTrino(({ cluster }) => {
  const cwd = tempFolder();
  const policy = join(cwd, "policy.yaml");
  const command = (...args) => run([...args, "--policy", policy], { cwd });
  let db;
  beforeAll(async () => {
    db = cluster.addressOf(await newSchema(cluster, SHOP), { user: "reader" });
    expect(await command("init", "--db", db)).toMatchObject({ status: 0 });
  });

  test("init, check and connect give a real client every table, and no secret, through an account that only reads", async () => {
    const checked = await command("check");
    expect(checked.status).toBe(0);
    expect(checked.stdout).toContain("let only reader read that table");
    const { mcpServers } = JSON.parse((await command("connect", "claude-code")).stdout);
    const server = await connect(Object.values(mcpServers)[0].args.slice(1));
    const schema = await server.call("inspect_schema", { format: "compact" });
    expect(schema.data.text).toMatch(/customers\(.*Who buys\norders\(.*->customers\(id\)/);
    for (const table of ["customers", "orders"]) {
      const replies = [
        await server.call("execute_safe_query", { query: `SELECT * FROM ${table}` }),
        await server.call("get_table_statistics", { table }),
      ];
      expect(replies.map(({ data }) => data.row_count)).toEqual(table === "orders" ? [90, 90] : [30, 30]);
      expect(JSON.stringify(replies)).not.toMatch(SECRETS);
    }
  });

  test("reveal finds the value behind a pseudonym", async () => {
    const { stdout } = await command("query", "SELECT email FROM customers WHERE id = 4");
    const revealed = await command("reveal", "customers.email", /[0-9a-f]{16}/.exec(stdout)[0]);
    expect(revealed.stdout).toContain("secret4@example.org");
  });

  test("report writes a page without a secret", async () => {
    expect((await command("report", "--out", join(cwd, "page.html"))).status).toBe(0);
    const page = readFileSync(join(cwd, "page.html"), "utf8");
    expect(page).toContain("order_year");
    expect(page).not.toMatch(SECRETS);
  });

  test("init scopes a role to one tenant, along the key that it found", async () => {
    const scoped = join(cwd, "scoped.yaml");
    writeFileSync(scoped, readFileSync(policy));
    const flags = ["--policy", scoped, "--role", "tenant"];
    expect((await run(["init", "--update", ...flags, "--scope", "customers.tenant_id=:tenant"])).status).toBe(0);
    const { stdout } = await run(["query", ...flags, "--var", "tenant=1", "SELECT count(*) + 1000 FROM orders"]);
    expect(stdout).toContain("1030");
  });

  test("diff and check --scan tell of a column that was opened", async () => {
    const policyWith = (...public_columns) =>
      writePolicy({ database: db, tables: { customers: {}, orders: { public_columns } } });
    const opened = policyWith("id", "remark");
    expect(await run(["diff", policyWith("id"), "--policy", opened])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("remark"),
    });
    const scanned = await run(["check", "--scan", "--policy", opened]);
    expect(scanned).toMatchObject({ status: 1, stdout: expect.stringMatching(/orders\.remark.*customers\.email/s) });
    expect(scanned.stdout).not.toMatch(SECRETS);
  });

  test("check warns of a row filter on a connector that was not tested, and of no other", async () => {
    const inMemory = cluster.addressOf(await newSchema(cluster, ["CREATE TABLE orders (id) AS VALUES 1"], "memory"), {
      catalog: "memory",
    });
    const warns = async (database, rows) => {
      const { status, stdout } = await run([
        "check",
        "--policy",
        writePolicy({ database, tables: { orders: { public_columns: ["id"], rows } } }),
      ]);
      expect(status).toBe(0);
      return stdout.includes("were tested only on Trino 434 with the hive connector, and this is the memory connector");
    };
    expect([await warns(inMemory, "id > 0"), await warns(inMemory), await warns(db, "id > 0")]).toEqual([
      true,
      false,
      false,
    ]);
  });
});
