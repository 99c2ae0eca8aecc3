import { fstatSync, statfsSync } from "node:fs";
import { ConfigError, messageOf } from "../../errors.ts";
import type { AuditLog } from "./log.ts";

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
      const isFile = this.#log.withFile((descriptor) => fstatSync(descriptor).isFile());
      if (isFile && freeBlocksAt(this.#file) === 0) throw new Error("its disk is full");
      // Only a write shows that a quota or a bad device is mended, and no call comes to a server that is not ready.
      this.closeGap();
    } catch (error) {
      throw new ConfigError(`${this.#file}: cannot write the audit log: ${messageOf(error)}`);
    }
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
