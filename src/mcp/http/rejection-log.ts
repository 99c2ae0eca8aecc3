import type { Gateway } from "../../gateway/gateway.ts";
import type { Rejection } from "./rejection.ts";

const LINES_PER_WINDOW = 30;
const WINDOW_MS = 60_000;

/** Audits requests that were turned away, at a bounded rate: anyone can cause one, and a full disk stops all calls. */
export class RejectionLog {
  readonly #gateway: Pick<Gateway, "audit" | "tellOwner">;
  readonly #tool: string;
  #count = 0;
  #window: NodeJS.Timeout | undefined;

  /** `tool` is what its lines are called in the audit log. */
  constructor(gateway: Pick<Gateway, "audit" | "tellOwner">, tool: string) {
    this.#gateway = gateway;
    this.#tool = tool;
  }

  write({ status, message, details: { reason = message, subject } }: Rejection, address: string | undefined): void {
    this.#window ??= setTimeout(() => this.flush(), WINDOW_MS).unref();
    this.#count++;
    if (this.#count > LINES_PER_WINDOW) return;
    const decision = status < 500 ? "denied" : "error";
    this.#gateway.audit({ tool: this.#tool, decision, reason: `HTTP ${status} to ${address}: ${reason}`, subject });
    this.#gateway.tellOwner(`HTTP ${status}${subject === undefined ? "" : ` to ${subject}`}: ${reason}`);
  }

  /** Ends the window, and says how many lines it left out. */
  flush(): void {
    const leftOut = this.#count - LINES_PER_WINDOW;
    clearTimeout(this.#window);
    this.#window = undefined;
    this.#count = 0;
    if (leftOut <= 0) return;
    const reason = `${leftOut} more requests were turned away in the last minute.`;
    this.#gateway.audit({ tool: this.#tool, decision: "denied", reason });
  }
}
