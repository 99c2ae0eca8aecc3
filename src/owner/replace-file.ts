import { randomUUID } from "node:crypto";
import * as fs from "node:fs";

/** In one step, so that a running program never reads half a file. Keeps its mode and owner, and a link stays a link. */
export function replaceFile(file: string, text: string): void {
  const target = fs.realpathSync(file);
  // A rename would get past a file that its owner made read-only.
  fs.accessSync(target, fs.constants.W_OK);
  const { mode, uid, gid } = fs.statSync(target);
  const temporary = `${target}.${randomUUID()}.tmp`;
  try {
    fs.writeFileSync(temporary, text, { flag: "wx", mode: 0o600, flush: true });
    fs.chownSync(temporary, uid, gid);
    fs.chmodSync(temporary, mode);
    fs.renameSync(temporary, target);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}
