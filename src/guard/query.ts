import type { Disclosure } from "../disclosure/disclosure.ts";
import { Refusal } from "../errors.ts";
import type { Mask } from "../masks/mask.ts";
import type { Limits } from "../policy/limits.ts";
import type { Deadline } from "./deadline.ts";

/** All that decides what a query can see: a role's disclosure, and one caller's variables. */
export interface Scope {
  /** Equal for two scopes only if everything below is. Engines may keep state under it. */
  readonly id: string;
  readonly disclosure: Disclosure;
  /** Holds every variable that the row filters use, unless the request is a dry run. */
  readonly variables: Readonly<Record<string, string>>;
  readonly pseudonymKey: string;
}

export type Parameter = string | number | boolean | null;
export type Cell = string | number | boolean | null | readonly Cell[] | { readonly [key: string]: Cell };

export interface QueryRequest {
  readonly scope: Scope;
  readonly sql: string;
  readonly parameters: readonly Parameter[];
  /** `max_rows` is this request's own cap. */
  readonly limits: Limits;
  /** Refuse, before running, a query that works on a `hide` or `constant` column. */
  readonly refusesHiddenUse: boolean;
  /** Check the statement and read no rows. */
  readonly dryRun?: boolean;
  /** The whole call's, which may make several requests. It stands in for `limits.timeout_ms`. */
  readonly deadline: Deadline;
  /** Throw `Locked` soon, and do not wait out another program's lock: others may need the worker. */
  readonly yieldsToLocks?: boolean;
  /** For the audit log. It is told before the first row is read, since a query that then fails has read them too. */
  readonly onRead?: (read: readonly ColumnsRead[]) => void;
}

/** Of one disclosed table. Where an engine cannot tell, it names too many. */
export interface ColumnsRead {
  readonly table: string;
  readonly columns: readonly string[];
}

export interface MaskedUse {
  /** `table.column`. */
  readonly name: string;
  readonly mask: Mask;
  /** The columns of summaries that are worked out from it. */
  readonly summarisedIn?: readonly string[];
}

export interface CollectedRows {
  readonly rows: Cell[][];
  /** Which limit left a row out. */
  readonly cutBy?: "max_rows" | "max_response_bytes";
  /** The index of the first row with a shortened value. */
  readonly firstCutRow?: number;
}

export interface QueryResult extends CollectedRows {
  readonly columns: string[];
  /** The disclosed tables that the query reads. */
  readonly tables: string[];
  /** Masked columns that it does more with than select under their own name. Best effort. */
  readonly maskedUses: MaskedUse[];
  /** Anything particular to the engine that the caller must know to read the answer rightly. */
  readonly notes: string[];
}

/** The disclosure was made from a schema that is no longer current. The gateway makes a new one and tries again. */
export class SchemaChanged extends Error {}

/** Another program holds a lock on a table that the query reads. Nothing was read, so it can be tried again. */
export class Locked extends Refusal {
  constructor() {
    super("DATABASE_UNAVAILABLE", "A table that the query reads is locked, perhaps by a migration.", {
      hint: "Try again shortly, or use other tables.",
    });
  }
}
