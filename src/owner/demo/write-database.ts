import { DatabaseSync } from "@photostructure/sqlite";

/** Fills a new SQLite file, for the demo. The names are the demo's own, and need no quotes. */
export function writeDatabase(
  file: string,
  definitions: string,
  tables: Readonly<Record<string, readonly (readonly (string | number | null)[])[]>>,
): void {
  const database = new DatabaseSync(file);
  try {
    database.exec(`BEGIN; ${definitions}`);
    for (const [table, rows] of Object.entries(tables)) {
      const insert = database.prepare(`INSERT INTO ${table} VALUES (${rows[0]?.map(() => "?")})`);
      for (const row of rows) insert.run(...row);
    }
    database.exec("COMMIT");
  } finally {
    database.close();
  }
}
