import { beforeAll } from "vitest";
import { describePooler, startPooler } from "../../support/pooler.ts";
import { runSql, startPostgres } from "../../support/postgres.ts";
import { sharedSuite } from "../shared/suite.ts";
import { postgresHarness as direct, FAVOUR_INDEXES } from "./harness.ts";

describePooler("PostgreSQL through PgBouncer in transaction mode", () => {
  let cluster;
  let pooler;
  beforeAll(async () => {
    // The pooler keeps its connections to each database that a test has made.
    cluster = await startPostgres({ settings: { max_connections: 500 } });
    pooler = await startPooler(cluster);
  });
  /** The owner does not go through the pooler. */
  const past =
    (work) =>
    (url, ...rest) =>
      work(pooler.direct(url), ...rest);

  sharedSuite({
    ...direct,
    write: async (sql) => pooler.pooled(await cluster.database(sql)),
    connect: past(direct.connect),
    contents: past(direct.contents),
    // PgBouncer refuses `options`.
    async favourIndexes(url) {
      const alter = ([name, value]) => `ALTER DATABASE ${url.split("/").at(-1)} SET ${name} = ${value}`;
      await runSql(pooler.direct(url), Object.entries(FAVOUR_INDEXES).map(alter).join(";"));
      return url;
    },
    workers: {
      list: past(direct.workers.list),
      stateOf: past(direct.workers.stateOf),
      kill: past(direct.workers.kill),
      arePooled: true,
    },
  });
});
