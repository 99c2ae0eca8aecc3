import { statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { ConfigError } from "../errors.ts";
import { type Policy, parsePolicy, readPolicyText } from "../policy/policy.ts";

/** File times are this coarse on some file systems, so an edit this recent may be followed by one that looks alike. */
const TIMESTAMP_GRAIN_MS = 2000;
const SAVE_PAUSE_MS = 50;

/** The policy as its file stands now. Each call looks at the file, so an edit holds from the next call on. */
export class PolicyFile {
  readonly #file: string;
  #text: string | undefined;
  #parsed: Policy | ConfigError;
  /** Set only while an unchanged stamp proves unchanged text. */
  #trustedStamp: string | undefined;

  constructor(file: string) {
    this.#file = file;
    this.#text = readPolicyText(file);
    this.#parsed = parsePolicy(this.#text, file);
  }

  /** The last that was read. Throws a `ConfigError` while the file is broken: the owner may have meant to hide more. */
  get policy(): Policy {
    if (this.#parsed instanceof ConfigError) throw this.#parsed;
    return this.#parsed;
  }

  async refresh(): Promise<void> {
    const { stamp, isSettled } = this.#look();
    if (stamp !== undefined && stamp === this.#trustedStamp) return;
    this.#trustedStamp = undefined;
    let text = readPolicyText(this.#file);
    while (text !== this.#text) {
      // Half of a file that is being saved may be a valid policy that lacks a filter.
      await setTimeout(SAVE_PAUSE_MS);
      const earlier = text;
      text = readPolicyText(this.#file);
      if (text === earlier && text !== this.#text) this.#adopt(text);
    }
    if (isSettled) this.#trustedStamp = stamp;
  }

  #adopt(text: string): void {
    try {
      this.#parsed = parsePolicy(text, this.#file);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      this.#parsed = error;
    }
    this.#text = text;
  }

  #look(): { stamp?: string; isSettled?: boolean } {
    try {
      const { ino, size, mtimeMs, ctimeMs } = statSync(this.#file);
      return { stamp: `${ino} ${size} ${mtimeMs} ${ctimeMs}`, isSettled: Date.now() - ctimeMs > TIMESTAMP_GRAIN_MS };
    } catch {
      // Reading the file then names the cause.
      return {};
    }
  }
}
