import { ConfigError } from "../errors.ts";
import type { Toolset } from "../policy/tool-names.ts";

/** What every command gets: the flags that they share, and a way to reach the owner. */
export interface SharedOptions {
  readonly db?: string;
  readonly passwordCommand?: string;
  readonly policy?: string;
  readonly maxRows?: string;
  readonly fingerprint?: string;
  readonly toolset?: Toolset;
  readonly audit?: string;
  readonly role?: string;
  readonly var?: Readonly<Record<string, string>>;
  /** Takes a message for the owner. Nothing in this folder prints. */
  tell(message: string): void;
}

export type OnProgress = (step: string) => void;

export function wholeNumber(flag: string, written: string): number {
  if (!/^[1-9]\d{0,8}$/.test(written)) throw new ConfigError(`${flag} must be a whole number above zero.`);
  return Number(written);
}
