import { closeSync, fstatSync, openSync, statfsSync } from "node:fs";
import { ConfigError, messageOf } from "../errors.ts";
import type { AuditLog } from "./audit-log.ts";

const OWNER_ONLY = 0o600;

/** Finds out whether the audit log can be written. It adds a line only after a write has failed. */
export class AuditProbe {
  readonly #file: string;
  readonly #log: AuditLog;
  /** Since the last line that was written. */
  #lostLines = 0;

  constructor(file: string, log: AuditLog) {
    this.#file = file;
    this.#log = log;
  }

  noteLoss(): void {
    this.#lostLines++;
  }

  /** Says in the log how many lines it lacks, if any. Throws if it still cannot be written. */
  closeGap(): void {
    if (this.#lostLines === 0) return;
    const reason = `The log can be written again. Lines that were lost: ${this.#lostLines}.`;
    this.#log.write({ tool: "audit_gap", decision: "error", reason });
    this.#lostLines = 0;
  }

  /** Throws a `ConfigError` if the next line would be lost. */
  check(): void {
    try {
      if (!this.#log.canSign()) throw new Error("the key in audit_key_file is missing, unreadable or too short");
      if (isOnFullDisk(this.#file)) throw new Error("its disk is full");
      // Only a write shows that a quota or a bad device is mended, and no call comes to a server that is not ready.
      this.closeGap();
    } catch (error) {
      throw new ConfigError(`${this.#file}: cannot write the audit log: ${messageOf(error)}`);
    }
  }
}

/** Opens the file as a call does, and so throws if a call could not. */
function isOnFullDisk(file: string): boolean {
  const descriptor = openSync(file, "a+", OWNER_ONLY);
  try {
    return fstatSync(descriptor).isFile() && freeBlocksAt(file) === 0;
  } finally {
    closeSync(descriptor);
  }
}

/** Undefined where the file system does not say. */
function freeBlocksAt(file: string): number | undefined {
  try {
    const { blocks, bfree, bavail } = statfsSync(file);
    // Root may also use the reserved blocks.
    const free = process.geteuid?.() === 0 ? bfree : bavail;
    return blocks > 0 ? free : undefined;
  } catch {
    return undefined;
  }
}
