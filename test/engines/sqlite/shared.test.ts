import { writeSqlite } from "../../support/files.ts";
import { sharedSuite } from "../shared-suite.ts";

sharedSuite({
  write: (sql) => writeSqlite(sql),
  change: (file, sql) => writeSqlite(sql, file),
  spelling: {
    catalog: "sqlite_master",
    systemFunction: "load_extension('x')",
    infinity: "1e999",
    blob: "x'00ff'",
    failsOnParameter: "SELECT json_extract('{}', ?)",
  },
});
