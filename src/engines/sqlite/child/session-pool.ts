import type { BigIntStats } from "node:fs";
import { LRUCache } from "lru-cache";
import { Locked } from "../../../guard/query.ts";
import { Attachment } from "../file/attachment.ts";
import { DatabaseFile, type FileAccess } from "../file/database-file.ts";
import { SqliteSession } from "../guard/session.ts";
import type { Announce } from "../messages.ts";
import { temporaryMegabytes } from "./temporary-files.ts";

const MOST_SESSIONS = 64;

/** A process's connections: one for each scope, so that no two roles or tenants ever share a view or a copy. */
export class SessionPool {
  readonly #file: DatabaseFile;
  readonly #announce: Announce;
  readonly #sessions = new LRUCache<string, SqliteSession>({
    max: MOST_SESSIONS,
    dispose: (session) => session.close(),
  });
  #previous: SqliteSession | undefined;
  /** Which file the connections have attached, and how. */
  #attachment = "";

  constructor(path: string, announce: Announce) {
    this.#file = new DatabaseFile(path);
    this.#announce = announce;
  }

  /** Runs `work` inside a read transaction on the file as it is now. */
  read<Result>(id: string, maxTempMb: number, work: (session: SqliteSession) => Promise<Result>): Promise<Result> {
    const stats = this.#file.stat();
    const access = this.#file.access(stats);
    const attachment = [stats.dev, stats.ino, access].join();
    if (attachment !== this.#attachment) this.releaseFile();
    this.#attachment = attachment;
    const read = async (): Promise<Result> => {
      const session = await this.#begin(id, access, stats);
      try {
        if (session !== this.#previous) this.#makeRoomFor(session, maxTempMb);
        return await work(session);
      } finally {
        session.source.file.end();
      }
    };
    return access === "unlocked" ? this.#unlessWritten(id, read) : read();
  }

  /** Closes the owner's file, and keeps the copies. */
  releaseFile(): void {
    for (const session of this.#sessions.values()) session.source.file.detach();
    this.#file.close();
  }

  drop(id: string): void {
    this.#sessions.delete(id);
  }

  dropAllBut(kept: string): void {
    for (const id of [...this.#sessions.keys()]) if (id !== kept) this.drop(id);
  }

  #begin(id: string, access: FileAccess, stats: BigIntStats): Promise<SqliteSession> {
    const begin = async (): Promise<SqliteSession> => {
      const known = this.#sessions.get(id);
      if (known?.source.file.begin(access, stats)) return known;
      this.drop(id);
      const session = new SqliteSession(Attachment.open(this.#file.path, access), this.#announce);
      this.#sessions.set(id, session);
      return session;
    };
    if (access !== "guest") return begin();
    // The owner's application may have closed the database, and removed its `-wal`, since `access` was chosen.
    return begin().finally(() => {
      if (!this.#file.removeStrayFiles(stats) && this.#file.access(stats) === "guest") return;
      this.releaseFile();
      throw new Locked();
    });
  }

  /** Without a lock, a write during the read can garble it. Its rows, errors and copies are then all thrown away. */
  #unlessWritten<Result>(id: string, read: () => Promise<Result>): Promise<Result> {
    const before = this.#file.markOfMainFile();
    if (before === undefined) throw new Locked();
    return read().finally(() => {
      // SQLite never looks at an immutable file again.
      this.releaseFile();
      if (this.#file.markOfMainFile() === before) return;
      this.drop(id);
      throw new Locked();
    });
  }

  /** Drops other scopes' copies, oldest first, until half of the cap on temporary files is free. */
  #makeRoomFor(session: SqliteSession, maxTempMb: number): void {
    this.#previous?.source.file.releaseMemory();
    this.#previous = session;
    while (this.#sessions.size > 1 && temporaryMegabytes() > maxTempMb / 2) this.#sessions.pop();
  }
}
