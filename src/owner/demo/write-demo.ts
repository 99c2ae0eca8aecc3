import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { ConfigError, messageOf } from "../../errors.ts";
import { AUDIT_KEY_FILE, makeKey } from "../draft/files.ts";
import { SHOP_TABLES, shopRows } from "./shop.ts";
import { writeDatabase } from "./write-database.ts";

export interface DemoFiles {
  readonly db: string;
  readonly policy: string;
  readonly audit: string;
}

/** Writes the shop, its policy and its keys, by default into a new temporary folder, and never over a file. */
export function writeDemo(chosenFolder: string | undefined): DemoFiles {
  const folder =
    chosenFolder === undefined ? mkdtempSync(join(tmpdir(), "private-db-mcp-demo-")) : resolve(chosenFolder);
  const files = { db: join(folder, "shop.db"), policy: join(folder, "policy.yaml"), audit: join(folder, "audit.log") };
  const taken = Object.values(files).find((file) => existsSync(file));
  if (taken) throw new ConfigError(`${taken} already exists, and the demo never overwrites. Choose another folder.`);
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(files.policy, readFileSync(createRequire(import.meta.url).resolve("#demo-policy")), { flag: "wx" });
    writeFileSync(files.db, "", { flag: "wx" });
    writeDatabase(files.db, SHOP_TABLES, shopRows());
  } catch (error) {
    throw new ConfigError(`${folder}: cannot write the demo: ${messageOf(error)}`);
  }
  makeKey(folder);
  makeKey(folder, AUDIT_KEY_FILE);
  return files;
}
