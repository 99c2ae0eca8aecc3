// What `audit --verify` found, as `--json` prints it.

export interface Place {
  readonly file: string;
  readonly line: number;
}

export interface Fault extends Place {
  /** `removed`: from before this line. `added`: an entry without a hash. `damaged`: no entry, and not torn. */
  readonly kind: "changed" | "removed" | "moved" | "repeated" | "added" | "damaged" | "other key";
  /** Set if it goes on for several lines. */
  readonly last_line?: number;
  /** The line that it repeats, or the one that it was written after. */
  readonly other?: Place;
}

export interface CheckedFile {
  readonly file: string;
  /** Lines whose hash is right. */
  readonly chained: number;
  /** Lines from before the chain began. Nothing vouches for them. */
  readonly unchained: number;
  /** Those of `chained` that went to a pipe, and so name only their own writer's lines. */
  readonly piped: number;
  readonly under_other_keys: number;
  readonly last_hash: string | null;
}

export interface Verdict {
  readonly verified: boolean;
  /** False if there were too many faults to read on. */
  readonly complete: boolean;
  readonly files: readonly CheckedFile[];
  readonly faults: readonly Fault[];
  /** Those that the owner expected, and no line has. */
  readonly missing_hashes: readonly string[];
  readonly torn: readonly Place[];
  /** A server wrote to an older file than the first that was given. */
  readonly continues_earlier_file: boolean;
}
