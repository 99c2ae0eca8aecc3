import { readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { beforeAll, expect, test } from "vitest";
import { connect, run } from "../support/command.ts";
import { atEnd, tempFolder } from "../support/files.ts";

// Questions that need hidden values, asked of the demo shop as an assistant would ask them.

const folder = tempFolder();
const policy = join(folder, "policy.yaml");
let database;
beforeAll(async () => {
  expect((await run(["demo", folder])).status).toBe(0);
  database = new DatabaseSync(join(folder, "shop.db"), { readOnly: true });
  atEnd(() => database.close());
});
const raw = (sql, ...values) =>
  database
    .prepare(sql)
    .all(...values)
    .map(Object.values);

const WORDS = `WITH RECURSIVE split(word, rest) AS (
    SELECT '', lower(body) || ' ' FROM tickets
    UNION ALL
    SELECT rtrim(substr(rest, 1, instr(rest, ' ') - 1), '.,'), substr(rest, instr(rest, ' ') + 1) FROM split WHERE rest <> '')
  SELECT word, count(*) FROM split
  WHERE length(word) > 3 AND word NOT GLOB '*[^a-z]*' AND word NOT IN ('call', 'mail', 'want')
  GROUP BY word ORDER BY 2 DESC, 1 LIMIT 4`;
const CHANNELS = "SELECT details ->> 'channel', count(*) FROM tickets GROUP BY 1 ORDER BY 1";

const HIDDEN = `
  SELECT name FROM staff UNION SELECT salary FROM staff UNION SELECT name FROM customers UNION SELECT email FROM customers
  UNION SELECT phone FROM customers WHERE phone IS NOT NULL UNION SELECT password_hash FROM customers
  UNION SELECT sender FROM tickets UNION SELECT details ->> 'ip' FROM tickets
  UNION SELECT rtrim(substr(body, instr(body, '+44')), '.') FROM tickets WHERE body LIKE '%+44%'
  UNION SELECT substr(body, instr(body, 'https')) FROM tickets WHERE body LIKE '%https%'`;

test("four questions get the raw database's figures, and no hidden value is in a reply or a log", async () => {
  const { client, stderr } = await connect(["--policy", policy]);
  const results = [await client.listTools()];
  const call = async (name, args) => {
    const result = await client.callTool({ name, arguments: args });
    results.push(result);
    expect(result.structuredContent.error).toBeNull();
    return result.structuredContent.data;
  };
  const ask = (query) => call("execute_safe_query", { query, row_limit: 200 });
  await call("inspect_schema", { format: "compact" });

  const direct = await ask("SELECT department, avg(salary) FROM staff GROUP BY 1");
  expect(direct.notes.join()).toContain("pay_by_department");
  const pay = await ask("SELECT department, average_salary FROM pay_by_department ORDER BY 1");
  const averages = raw("SELECT department, avg(salary) FROM staff GROUP BY 1 ORDER BY 1");
  expect(averages.map(([department]) => department)).toEqual(["Legal", "Marketing", "Support", "Warehouse"]);
  expect(pay.rows).toEqual(averages.slice(1).map(([department, average]) => [department, expect.closeTo(average, 5)]));

  for (const [email] of raw("SELECT sender FROM tickets WHERE id IN (1, 4)")) {
    const found = await call("tickets_from", { address: email.toUpperCase() });
    const customers = raw("SELECT customer_id FROM tickets WHERE sender = ? ORDER BY id", email);
    expect(found.rows.map(([customer]) => [customer])).toEqual(customers);
  }

  const words = await ask(WORDS);
  expect(words.rows).toEqual(raw(WORDS));
  expect(words.rows.map(([word]) => word).sort()).toEqual(["broken", "late", "parcel", "refund"]);

  expect((await ask(CHANNELS)).rows).toEqual(raw(CHANNELS));

  for (const table of ["staff", "tickets", "pay_by_department"]) {
    await ask(`SELECT * FROM ${table}`);
    await call("get_table_statistics", { table });
  }
  await client.close();
  const written = [JSON.stringify(results), readFileSync(join(folder, "audit.log"), "utf8"), stderr()].join("\n");
  const hidden = raw(HIDDEN).flat();
  expect(hidden.length).toBeGreaterThan(1000);
  // A salary's digits may be a part of any pseudonym.
  const shows = (value) =>
    typeof value === "number"
      ? new RegExp(`(?<![\\w.])${value}\\b`).test(written)
      : written.toLowerCase().includes(value.toLowerCase());
  expect(hidden.filter(shows)).toEqual([]);
});

test("the demo's policy has no warning, and prove passes on it", async () => {
  const { warnings, roles } = JSON.parse((await run(["check", "--policy", policy, "--json"])).stdout);
  expect([warnings, roles[0].warnings]).toEqual([[], []]);
  const proof = JSON.parse((await run(["prove", "--policy", policy, "--json"])).stdout);
  expect(proof.verdict).toBe("pass");
  expect(proof.untouched.join()).not.toContain("tickets_from");
});
