import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { Random } from "../../../fuzz/random.ts";
import { connect } from "../../../support/command.ts";
import { damage } from "../../../support/damage.ts";
import { readAudit, writePolicy } from "../../../support/files.ts";
import { open } from "../../../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../../../support/shop.ts";

export function malformedDrills({ write, contents, malformed }) {
  const { queryCount, argumentCount } = malformed;
  let db;
  beforeAll(async () => {
    db = await write(SHOP);
  });

  test(`${queryCount} queries get a plain refusal or a masked answer, and an audit line`, async () => {
    const random = new Random(1);
    const before = await contents(db);
    const served = await open(db, SHOP_POLICY);
    const sound = [
      "SELECT c.email, count(*) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY 1 ORDER BY 2 LIMIT 5",
      ...malformed.queries,
      "SELECT * FROM customers WHERE name = 'Ada' AND id IN (SELECT customer_id FROM \"orders\") -- why",
      "SELECT * FROM customers",
    ];
    const words = [
      "cards",
      "DELETE FROM orders",
      "; DROP TABLE orders",
      "NATURAL JOIN cards",
      "COLLATE odd",
      "INTO",
      ...malformed.words,
    ];
    const codes = new Set();
    for (let round = 0; round < queryCount; round++) {
      const sql = damage(random, random.pick(sound), words);
      const reply = await served.ask(sql);
      expect(JSON.stringify(reply), sql).not.toMatch(/SECRET/);
      expect(JSON.stringify(reply), sql).not.toMatch(malformed.internals);
      codes.add(reply.error?.code ?? "answered");
    }
    expect([...codes].sort()).toEqual(["INVALID_INPUT", "QUERY_FAILED", "QUERY_REJECTED", "answered"]);
    expect(served.audit()).toHaveLength(queryCount);
    expect((await contents(db)) === before).toBe(true);
  });

  test(`${argumentCount} arguments get an error or a reply that fits the output schema, and an audit line`, async () => {
    const random = new Random(2);
    const policy = writePolicy(SHOP_POLICY);
    const server = await connect(["--db", db, "--policy", policy, "--toolset", "all"]);
    const { tools } = await server.client.listTools();
    const anything = () =>
      random.oneOf(
        () =>
          random.pick([
            null,
            true,
            0,
            -1,
            1.5,
            1e308,
            2 ** 53,
            "",
            "customers",
            "cards",
            "__proto__",
            "SELECT ?",
            "SELECT 1",
          ]),
        () => damage(random, "SELECT * FROM customers", ["?"]),
        () => random.many(0, 2, anything),
        () => ({ [random.pick(["constructor", "length", "role"])]: anything() }),
      );
    for (let round = 0; round < argumentCount; round++) {
      const { name, inputSchema } = random.pick(tools);
      const keys = random.some([...Object.keys(inputSchema.properties), "role"], 1, 3);
      const result = await server.client.callTool({
        name,
        arguments: Object.fromEntries(keys.map((key) => [key, anything()])),
      });
      expect(JSON.stringify(result)).not.toMatch(/SECRET|INTERNAL_ERROR|UNAVAILABLE|failed on this call/);
    }
    expect(readAudit(join(dirname(policy), "audit.log"))).toHaveLength(argumentCount);
    expect([server.stderr(), (await server.call("run_query", { sql: "SELECT 1" })).rows]).toEqual(["", [[1]]]);
  });
}
