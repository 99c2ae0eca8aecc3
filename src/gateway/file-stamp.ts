import { statSync } from "node:fs";

/** File times are this coarse on some file systems, so an edit this recent may be followed by one that looks alike. */
const TIMESTAMP_GRAIN_MS = 2000;

/** Equal stamps prove that the file did not change between them. Undefined when that cannot be known: then read it. */
export function stampOf(file: string): string | undefined {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(file);
    return Date.now() - ctimeMs > TIMESTAMP_GRAIN_MS ? `${ino} ${size} ${mtimeMs} ${ctimeMs}` : undefined;
  } catch {
    // Reading the file then names the cause.
    return undefined;
  }
}
