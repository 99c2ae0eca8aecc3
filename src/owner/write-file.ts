import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { ConfigError, messageOf } from "../errors.ts";
import { finishWritesBeforeStopping } from "./signals.ts";

/** Runs a synchronous `write` that no signal cuts short. A failure reads "FILE: cannot ACTION: cause". */
export function writing<Result>(file: string, action: string, write: () => Result): Result {
  finishWritesBeforeStopping();
  try {
    return write();
  } catch (error) {
    throw error instanceof ConfigError ? error : new ConfigError(`${file}: cannot ${action}: ${messageOf(error)}`);
  }
}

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
