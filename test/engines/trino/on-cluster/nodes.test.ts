import { randomBytes } from "node:crypto";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { open } from "../../../support/gateway.ts";
import { eventually } from "../../../support/processes.ts";
import { describeOnTrino, newSchema } from "../../../support/trino.ts";
import { NODES } from "../../../support/trino-cluster.ts";

const POLICY = {
  tables: { t: { public_columns: ["id", "part"], masks: { mail: "pseudonym" }, rows: "id >= 0" } },
  limits: { timeout_ms: 500_000 },
};

describeOnTrino(({ cluster }) => {
  const user = `u${randomBytes(6).toString("hex")}`;
  let served;
  beforeAll(async () => {
    const schema = await newSchema(cluster, [
      `CREATE TABLE t WITH (partitioned_by = ARRAY['part']) AS
        SELECT id, 'SECRET' || CAST(id AS varchar) AS mail, id % 40 AS part FROM UNNEST(sequence(1, 8000)) n(id)`,
    ]);
    served = await open(cluster.addressOf(schema, { user }), POLICY);
  });
  /** The nodes that have read rows of the table, for this user's queries that hold the word. */
  const nodesThatRead = async (word) => {
    const { rows } =
      await cluster.run(`SELECT DISTINCT node_id FROM system.runtime.tasks JOIN system.runtime.queries USING (query_id)
      WHERE "user" = '${user}' AND query LIKE 'WITH%${word}%' AND physical_input_bytes > 0 AND raw_input_rows > 100 ORDER BY 1`);
    return rows.flat();
  };

  test("both nodes read, filter and mask rows", async () => {
    expect(await served.rows("SELECT count(DISTINCT mail) AS on_both FROM t")).toEqual([[8000]]);
    await eventually(async () => expect(await nodesThatRead("on_both")).toEqual(NODES));
  });

  test("a killed worker gives a clear error and no row, though some had arrived, and the next query is answered", async () => {
    onTestFinished(() => cluster.start({ detached: !!process.env.TRINO_CLUSTER }));
    const reply = served.ask(`SELECT id AS cut_short FROM t WHERE id <= 3 UNION ALL
      SELECT sum(id + a + b) FROM t CROSS JOIN UNNEST(sequence(id, id + 9000)) x(a) CROSS JOIN UNNEST(sequence(a, a + 9000)) y(b)`);
    await eventually(async () => expect(await nodesThatRead("cut_short")).toEqual(NODES));
    await cluster.stop(["worker"]);
    expect(await reply).toEqual({
      ok: false,
      data: null,
      error: {
        code: "DATABASE_UNAVAILABLE",
        message: "The cluster lost a node during the query, so there is no answer.",
        hint: "Try again shortly.",
      },
    });
    await cluster.start({ detached: !!process.env.TRINO_CLUSTER });
    await eventually(async () => expect((await served.ask("SELECT count(*) FROM t")).data?.rows).toEqual([[8000]]));
  });
});
