import { constants, copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { replaceFile, writing } from "../write-file.ts";
import { merge } from "./merge.ts";
import type { Registration } from "./registration.ts";

const OWNER_ONLY = 0o600;

export type Written = { readonly kind: "created" | "unchanged" } | { readonly kind: "merged"; readonly backup: string };

export function writeConfig(file: string, registration: Registration): Written {
  return writing(file, "update it", () => {
    if (existsSync(file)) return update(file, registration);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, merge("", file, registration), { mode: OWNER_ONLY });
    return { kind: "created" };
  });
}

function update(file: string, registration: Registration): Written {
  const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  const merged = merge(text, file, registration);
  if (merged === text) return { kind: "unchanged" };

  const stamp = new Date().toISOString().replace(/[-:.]/g, "");
  const backup = `${file}.${stamp}.bak`;
  copyFileSync(file, backup, constants.COPYFILE_EXCL);
  try {
    replaceFile(file, merged);
  } catch (error) {
    // The file is as it was, and may hold other servers' secrets.
    rmSync(backup, { force: true });
    throw error;
  }
  return { kind: "merged", backup };
}
