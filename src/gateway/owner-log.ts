import { LRUCache } from "lru-cache";
import type { Disclosure } from "../disclosure/disclosure.ts";
import { warningsFor } from "../disclosure/warnings.ts";
import type { ConfigError } from "../errors.ts";
import type { Role } from "../policy/role.ts";

const REPEAT_MESSAGE_AFTER_MS = 10_000;

/** Messages for the owner, which may name files and hidden tables. */
export class OwnerLog {
  readonly write: (message: string) => void;
  readonly #recentMessages = new LRUCache<string, true>({ max: 100, ttl: REPEAT_MESSAGE_AFTER_MS });
  /** For each role that was admitted or has called, the warnings that were given and still hold. */
  readonly #warned = new Map<string | undefined, ReadonlySet<string>>();

  constructor(write: (message: string) => void = () => {}) {
    this.write = write;
  }

  /** A fault that lasts is reported once in a while, not for every call. */
  tell(message: string): void {
    if (this.#recentMessages.has(message)) return;
    this.#recentMessages.set(message, true);
    this.write(message);
  }

  /** The owner hears warnings only of roles that are in use. */
  watch({ name }: Role): void {
    if (!this.#warned.has(name)) this.#warned.set(name, new Set());
  }

  /** Gives those that are new: an edit or a migration can undo a policy that was sound at start-up. */
  warn({ role, disclosure }: { readonly role: Role; readonly disclosure: Disclosure }): void {
    const told = this.#warned.get(role.name);
    if (!told) return;
    const warnings = warningsFor(role, disclosure);
    const prefix = role.name === undefined ? "warning" : `warning for role ${role.name}`;
    for (const warning of warnings) if (!told.has(warning)) this.write(`${prefix}: ${warning}`);
    this.#warned.set(role.name, new Set(warnings));
  }
}

/** Completes "Calls …" in a message to the owner. */
export function ofRole(role: string | undefined): string {
  return role === undefined ? "without a role" : `of role ${role}`;
}

export function roleFaultMessage(role: string | undefined, { message }: Pick<ConfigError, "message">): string {
  return `Calls ${ofRole(role)} are refused. ${message}`;
}
