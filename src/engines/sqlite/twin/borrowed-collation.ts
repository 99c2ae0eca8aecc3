import { quoteName } from "../dialect.ts";
import { type Database, prepareCommand, rowsOf } from "../file/driver.ts";
import { withKnownCollations } from "../guard/missing-collations.ts";

type Definition = { name: string; tbl_name: string; sql: string };

/**
 * SQLite neither changes nor analyses a table whose collation it lacks, so the copy has BINARY while `work` runs.
 * Afterwards it has the owner's definitions again, and so takes the same routes as the owner's file.
 */
export async function withBorrowedCollation<Result>(copy: Database, work: () => Promise<Result>): Promise<Result> {
  const listing = "SELECT name, tbl_name, sql FROM sqlite_schema WHERE rootpage > 0 AND sql IS NOT NULL";
  const lacking = rowsOf<Definition>(copy, listing).filter(({ sql }) => withKnownCollations(sql) !== sql);
  if (lacking.length === 0) return work();
  const redefine = (rewrite: (sql: string) => string): void => {
    copy.exec("PRAGMA writable_schema = ON");
    const update = prepareCommand(copy, "UPDATE sqlite_schema SET sql = ? WHERE name = ?");
    for (const { name, sql } of lacking) update.run(rewrite(sql), name);
    copy.exec("PRAGMA writable_schema = RESET");
  };
  copy.enableDefensive(false);
  redefine(withKnownCollations);
  for (const table of new Set(lacking.map(({ tbl_name }) => tbl_name))) copy.exec(`REINDEX main.${quoteName(table)}`);
  const result = await work();
  redefine((sql) => sql);
  return result;
}
