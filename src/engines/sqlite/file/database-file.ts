import { type BigIntStats, closeSync, openSync, readSync, realpathSync, rmSync, statSync } from "node:fs";
import { unavailable } from "../../../guard/refusals.ts";
import { fileUri } from "./file-uri.ts";

// The offsets are from https://sqlite.org/fileformat2.html and https://sqlite.org/walformat.html.
const READ_VERSION = { position: 19, length: 1 };
const CHANGE_COUNTER = { position: 24, length: 4 };
/** In `-shm`: the last committed frame, its checksum, and the salts of the `-wal`. */
const LAST_COMMIT = { position: 16, length: 24 };
const WAL_MODE = "02";

/**
 * How to read without getting in the owner's way. A reader of a WAL database creates `-wal` and `-shm` where they are
 * missing, and if it is another user, the owner cannot write to them. So a `guest` uses only those that exist. Where
 * there are none the file is whole, and is read `unlocked`: the answer counts only if the file did not change meanwhile.
 */
export type FileAccess = "owner" | "guest" | "unlocked";

const URI_PARAMETERS: Record<FileAccess, string> = {
  owner: "mode=ro",
  guest: "mode=ro&readonly_shm=1",
  unlocked: "mode=ro&immutable=1",
};

/** Closing any descriptor of a file drops every lock that the process has on it, so these stay open until `close`. */
const descriptors = new Map<string, number>();

/** The owner's file as the operating system shows it. */
export class DatabaseFile {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  stat(): BigIntStats {
    const stats = statOf(this.path);
    if (stats?.isFile()) return stats;
    throw unavailable(`${this.path}: ${stats ? "this is not a file" : "there is no such file"}.`);
  }

  access(stats: BigIntStats): FileAccess {
    // What root creates, SQLite hands to the database's owner.
    if ([undefined, 0, Number(stats.uid)].includes(process.geteuid?.())) return "owner";
    if (this.#read(this.path, stats, READ_VERSION) !== WAL_MODE) return "guest";
    const wal = statOf(this.#beside("-wal"));
    return wal && (wal.size > 0n || statOf(this.#beside("-shm"))) ? "guest" : "unlocked";
  }

  uri(access: FileAccess): string {
    return `${fileUri(this.path)}?${URI_PARAMETERS[access]}`;
  }

  /** Two equal marks mean that nothing was committed between them. Undefined just after a write, when that is not sure. */
  mark(stats = this.stat()): string | undefined {
    const file = this.markOfMainFile(stats);
    const wal = statOf(this.#beside("-wal"));
    if (!file || !wal?.size) return file;
    // A commit counts from the moment that `-shm` names it, which may be long after it was written to `-wal`.
    const index = this.#beside("-shm");
    const indexStats = statOf(index);
    return indexStats && [file, wal.size, wal.mtimeNs, this.#read(index, indexStats, LAST_COMMIT)].join();
  }

  /** The same without the `-wal`. */
  markOfMainFile(stats = this.stat()): string | undefined {
    const { dev, ino, size, mtimeNs, ctimeNs } = stats;
    if (isWithinTick(mtimeNs) || isWithinTick(ctimeNs)) return undefined;
    return [dev, ino, size, mtimeNs, ctimeNs, this.#read(this.path, stats, CHANGE_COUNTER)].join();
  }

  /**
   * SQLite creates a `-wal` even for a guest, if the owner's application removes its own at that moment. Removing it
   * is safe: it is empty, only this user can write to it, and this user cannot write to the database.
   * True if there was one.
   */
  removeStrayFiles({ mode }: BigIntStats): boolean {
    const isPrivate = (stats: BigIntStats | undefined): boolean =>
      stats !== undefined && Number(stats.uid) === process.geteuid?.() && ((stats.mode | mode) & 0o022n) === 0n;
    const [wal, index] = [this.#beside("-wal"), this.#beside("-shm")];
    const walStats = statOf(wal);
    if (walStats?.size !== 0n || !isPrivate(walStats)) return false;
    if (isPrivate(statOf(index))) rmSync(index, { force: true });
    rmSync(wal, { force: true });
    return true;
  }

  /** Call only when no connection of this process has the file attached. */
  close(): void {
    for (const descriptor of descriptors.values()) closeSync(descriptor);
    descriptors.clear();
  }

  /** SQLite follows symbolic links before it names these. */
  #beside(suffix: "-wal" | "-shm"): string {
    return realpathSync.native(this.path) + suffix;
  }

  #read(path: string, { dev, ino }: BigIntStats, { position, length }: typeof READ_VERSION): string {
    const key = [path, dev, ino].join();
    const descriptor = descriptors.get(key) ?? openSync(path, "r");
    descriptors.set(key, descriptor);
    const bytes = Buffer.alloc(length);
    readSync(descriptor, bytes, 0, length, position);
    return bytes.toString("hex");
  }
}

function statOf(path: string): BigIntStats | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false });
}

/** File times move in ticks, so a second write in this one would leave them as they are. FAT's tick is two seconds. */
function isWithinTick(nanoseconds: bigint): boolean {
  const tickMs = nanoseconds % 1_000_000_000n === 0n ? 2100 : 30;
  return Math.abs(Date.now() - Number(nanoseconds / 1_000_000n)) < tickMs;
}
