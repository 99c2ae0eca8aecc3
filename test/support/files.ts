import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { afterAll } from "vitest";

const cleanUps = [];
afterAll(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

/** Runs when the test file is done, newest first. */
export function atEnd(cleanUp) {
  cleanUps.push(cleanUp);
}

export function tempFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "private-db-mcp-test-")));
  atEnd(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** Runs `sql` as the database's owner would, creating the file if need be. */
export function writeSqlite(sql, file = join(tempFolder(), "data.db")) {
  const database = new DatabaseSync(file, { enableForeignKeyConstraints: false, timeout: 5000 });
  try {
    database.exec(`PRAGMA synchronous = OFF; ${sql}`);
  } finally {
    database.close();
  }
  return file;
}

/** `policy` is its text, or an object to save as JSON. */
export function writePolicy(policy, file = join(tempFolder(), "policy.yaml")) {
  writeFileSync(file, typeof policy === "string" ? policy : JSON.stringify(policy, null, 2));
  return file;
}

export function readAudit(file) {
  return readFileSync(file, "utf8")
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}
