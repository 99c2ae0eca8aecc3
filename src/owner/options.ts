import type { Toolset } from "../policy/tool-names.ts";

/** The options that every command takes. */
export interface SharedOptions {
  readonly db?: string;
  readonly policy?: string;
  readonly maxRows?: string;
  readonly fingerprint?: string;
  readonly toolset?: Toolset;
  readonly audit?: string;
  readonly role?: string;
  readonly var?: Readonly<Record<string, string>>;
}

/** Takes a message for the owner. Nothing in this folder prints. */
export type Tell = (message: string) => void;

export type OnProgress = (step: string) => void;
