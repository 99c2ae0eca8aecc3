import { appendFileSync, closeSync, existsSync, fchmodSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { ConfigError, type ErrorCode, messageOf } from "../../errors.ts";
import type { Policy } from "../../policy/policy.ts";
import type { PolicySource } from "../policy-in-force.ts";
import { auditKeyOf, keyFilesOf, type Settings } from "../settings.ts";
import { databaseFilesOf } from "../targets.ts";
import { ChainKey } from "./chain-format.ts";
import { ChainWriter } from "./chain-writer.ts";

const OWNER_ONLY = 0o600;

/** One line of the log. It holds no result value and no parameter value. */
export interface AuditEntry {
  readonly timestamp: string;
  readonly tool: string;
  readonly decision: "allowed" | "denied" | "error";
  readonly sql?: string;
  readonly reason?: string;
  readonly code?: ErrorCode;
  readonly row_count?: number;
  readonly tables?: readonly string[];
  /** `table.column`, for each one that the call read. Absent where that is not known, as in an older release's lines. */
  readonly columns?: readonly string[];
  /** The columns behind those of `columns` that are worked out from others, as a view's or a summary's are. */
  readonly source_columns?: readonly string[];
  /** The caller's values for the variables of the role's row filters. */
  readonly variables?: Readonly<Record<string, string>>;
  /** `table.column`, once for each value that was turned into its pseudonym. */
  readonly looked_up?: readonly string[];
  readonly duration_ms?: number;
  readonly policy?: string;
  readonly role?: string;
  readonly subject?: string;
}

/** Each line is one append to a freshly opened file, so servers can share it and it can be rotated under them. */
export class AuditLog {
  readonly #file: string;
  readonly #source: PolicySource;
  readonly #settings: Settings;
  readonly #chain = new ChainWriter();
  #keyed: { readonly policy: Policy; readonly key: ChainKey | undefined } | undefined;
  /** Set after a failed write, and at first: a full disk or a crash may have left half a line. */
  #mayBeTorn = true;

  constructor(file: string, source: PolicySource, settings: Settings) {
    this.#file = file;
    this.#source = source;
    this.#settings = settings;
    this.#currentKey();
    // A slip on the command line must not turn one of these into a log.
    const protectedFiles = [settings.policyFile, ...databaseFilesOf(source.policy, settings)];
    const keyFiles = keyFilesOf(source.policy, settings);
    try {
      this.withFile((descriptor) => {
        const log = fstatSync(descriptor, { bigint: true });
        const isLog = (other: string): boolean => {
          // One role's database may be out of reach, which must not stop the others.
          const stats = existsSync(other) ? statSync(other, { bigint: true }) : undefined;
          return stats?.ino === log.ino && stats.dev === log.dev;
        };
        if (protectedFiles.some(isLog)) throw new Error("it is the database or the policy");
        if (keyFiles.some(isLog)) throw new Error("it is a key file");
        if (log.isFile() && (log.mode & 0o077n) !== 0n) fchmodSync(descriptor, OWNER_ONLY);
      });
    } catch (error) {
      throw new ConfigError(`${file}: cannot write the audit log: ${messageOf(error)}. Choose another with --audit.`);
    }
  }

  /** Throws if the line was not written. */
  write(entry: Omit<AuditEntry, "timestamp">): void {
    const json = JSON.stringify({ timestamp: new Date().toISOString(), ...entry });
    const key = this.#currentKey();
    const mayBeTorn = this.#mayBeTorn;
    this.#mayBeTorn = true;
    this.withFile((descriptor) => {
      if (key) this.#chain.append(descriptor, json, key);
      else appendFileSync(descriptor, `${mayBeTorn && isTorn(descriptor) ? "\n" : ""}${json}\n`);
    });
    this.#mayBeTorn = false;
  }

  /** False while an edited policy names a key that cannot be read. No line can be written then. */
  canSign(): boolean {
    try {
      this.#currentKey();
      return true;
    } catch {
      return false;
    }
  }

  /** Read once for each version of the policy, as the pseudonym key is. A failure is not kept. */
  #currentKey(): ChainKey | undefined {
    const policy = this.#source.lastSound;
    if (this.#keyed?.policy !== policy) {
      const secret = auditKeyOf(policy, this.#settings);
      this.#keyed = { policy, key: secret === undefined ? undefined : new ChainKey(secret) };
    }
    return this.#keyed.key;
  }

  /** Throws if the file cannot be opened for a line. */
  withFile<Result>(work: (descriptor: number) => Result): Result {
    const descriptor = openSync(this.#file, "a+", OWNER_ONLY);
    try {
      return work(descriptor);
    } finally {
      closeSync(descriptor);
    }
  }
}

function isTorn(descriptor: number): boolean {
  const { size } = fstatSync(descriptor);
  const last = Buffer.alloc(1);
  return size > 0 && readSync(descriptor, last, 0, 1, size - 1) === 1 && last.toString() !== "\n";
}
