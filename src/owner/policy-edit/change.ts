import type { Entry } from "./entry.ts";

/** What is to happen to one map or list. */
export interface Change {
  readonly added: Entry[];
  /** The positions to remove, each with a note on why. */
  readonly removed: Map<number, string>;
  readonly depth: number;
  /** Where the key ends that the collection belongs to. */
  readonly keyEnd: number;
  /** It stands inside another `[ ]` or `{ }`. */
  readonly isInFlow: boolean;
}

export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly insert: string;
}

export type Span = Pick<Splice, "start" | "end">;
