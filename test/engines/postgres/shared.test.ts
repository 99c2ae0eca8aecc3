import { describePostgres, runSql, writePostgres } from "../../support/postgres.ts";
import { sharedSuite } from "../shared-suite.ts";

describePostgres("PostgreSQL", () =>
  sharedSuite({
    write: writePostgres,
    change: runSql,
    spelling: {
      catalog: "pg_class",
      systemFunction: "pg_read_file('PG_VERSION')",
      infinity: "'Infinity'::float8",
      blob: "'\\x00ff'::bytea",
      failsOnParameter: "SELECT ?::text::int",
    },
  }),
);
