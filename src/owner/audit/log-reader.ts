import { type FileHandle, open, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { ConfigError, messageOf } from "../../errors.ts";
import type { AuditEntry } from "../../gateway/audit/log.ts";
import { toSettings } from "../../gateway/settings.ts";
import { refuseUnsetInAddress } from "../../gateway/unset-variables.ts";
import { counted } from "../counted.ts";
import type { OnProgress, SharedOptions } from "../options.ts";
import { LineParser } from "./line-parser.ts";

const CHUNK_BYTES = 64 * 1024;
const POLL_MS = 200;
/** Enough to hold the first line's timestamp. */
const HEAD_BYTES = 64;

/** Reads neither the policy nor the database: the log is wanted most when one of them is broken. */
export function logFileOf(options: SharedOptions): string {
  const named = options.audit || process.env.MCP_AUDIT_PATH;
  if (named === "off") throw new ConfigError("The audit log is off. Name a log to read with --audit FILE.");
  refuseUnsetInAddress("--audit (MCP_AUDIT_PATH)", named);
  if (named) return resolve(named);
  if (options.policy ?? process.env.MCP_POLICY_PATH) return toSettings(options).auditFile as string;
  throw new ConfigError("Name the log with --audit FILE, or the policy beside it with --policy FILE.");
}

/** Reads a log in batches, in memory that does not grow with it. Damaged lines are counted and skipped. */
export class LogReader {
  readonly file: string;
  #damaged = 0;
  #firstDamaged = 0;

  constructor(file: string) {
    this.file = file;
  }

  /** A sentence on the lines skipped since the last time, if any. */
  takeDamage(): string | undefined {
    if (this.#damaged === 0) return undefined;
    const others = this.#damaged > 1 ? `, as were ${this.#damaged - 1} more` : "";
    this.#damaged = 0;
    return `line ${this.#firstDamaged} is not a whole audit entry and was skipped${others}.`;
  }

  /** To the end of the file. */
  async *read(): AsyncGenerator<AuditEntry[]> {
    const log = await this.#open();
    if (!log) throw new ConfigError(`${this.file}: there is no audit log. A server makes it when it starts.`);
    try {
      yield* log.drain();
      yield log.parser.end();
    } finally {
      await log.handle.close();
    }
  }

  /** To the end of the file, one entry at a time. */
  async forEach(visit: (entry: AuditEntry) => void, onProgress?: OnProgress): Promise<void> {
    let read = 0;
    for await (const batch of this.read()) {
      for (const entry of batch) visit(entry);
      read += batch.length;
      onProgress?.(`Read ${counted(read, "call")}`);
    }
  }

  /** Never ends, and survives rotation of the log. Yields "caught up" whenever there is nothing more to read. */
  async *follow(): AsyncGenerator<AuditEntry[] | "caught up"> {
    let log: OpenLog | undefined;
    try {
      for (;;) {
        const change = await log?.change(this.file);
        if (log && change) {
          // Lines may have reached the old file just before it was renamed.
          if (change === "replaced") yield* log.drain();
          yield log.parser.end();
          await log.handle.close();
          log = undefined;
        }
        log ??= await this.#open();
        if (log) yield* log.drain();
        yield "caught up";
        await setTimeout(POLL_MS);
      }
    } finally {
      await log?.handle.close();
    }
  }

  async #open(): Promise<OpenLog | undefined> {
    const parser = new LineParser((line) => {
      if (this.#damaged === 0) this.#firstDamaged = line;
      this.#damaged++;
    });
    try {
      if ((await stat(this.file)).isDirectory()) throw new Error("it is a folder");
      return new OpenLog(await open(this.file), parser);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      throw new ConfigError(`${this.file}: cannot read the audit log: ${messageOf(error)}`);
    }
  }
}

class OpenLog {
  readonly handle: FileHandle;
  readonly parser: LineParser;
  #bytesRead = 0;
  #head = Buffer.alloc(0);

  constructor(handle: FileHandle, parser: LineParser) {
    this.handle = handle;
    this.parser = parser;
  }

  async *drain(): AsyncGenerator<AuditEntry[]> {
    const buffer = Buffer.alloc(CHUNK_BYTES);
    for (;;) {
      const { bytesRead } = await this.handle.read(buffer);
      if (bytesRead === 0) return;
      if (this.#bytesRead === 0) this.#head = Buffer.from(buffer.subarray(0, Math.min(bytesRead, HEAD_BYTES)));
      this.#bytesRead += bytesRead;
      yield this.parser.push(buffer.subarray(0, bytesRead));
    }
  }

  /** Rotation either renames the file, or copies and then empties it. */
  async change(file: string): Promise<"replaced" | "emptied" | undefined> {
    const own = await this.handle.stat({ bigint: true });
    if (!own.isFile()) return undefined;
    // It may have grown past its old size since it was emptied, so the size alone does not tell.
    const { buffer } = await this.handle.read(Buffer.alloc(this.#head.length), { position: 0 });
    if (own.size < this.#bytesRead || !buffer.equals(this.#head)) return "emptied";
    const named = await stat(file, { bigint: true }).catch(() => own);
    return named.ino === own.ino ? undefined : "replaced";
  }
}
