import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writing } from "../write-file.ts";

export const KEY_FILE = "pseudonym.key";
export const AUDIT_KEY_FILE = "audit.key";
const KEY_BYTES = 32;

/** A key that is there already stays: another policy's pseudonyms or log may depend on it. */
export function makeKey(folder: string, name = KEY_FILE): void {
  const file = join(folder, name);
  if (!existsSync(file)) create(file, `${randomBytes(KEY_BYTES).toString("hex")}\n`, 0o600);
}

export function create(file: string, text: string, mode?: number): void {
  writing(file, "write it", () => {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: "wx", mode });
  });
}
