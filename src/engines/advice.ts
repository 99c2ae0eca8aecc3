import type { Disclosure } from "../disclosure/disclosure.ts";
import type { Warning } from "../disclosure/warning.ts";
import type { Engine } from "./engine.ts";

/** A warning that only an engine can give, such as of rights that the policy does not need. */
export interface Advice extends Warning {
  /** Statements to paste. The text leads up to them, and ends in a colon. */
  readonly sql?: readonly string[];
}

/** An engine that can give its advice with the kind of each piece. */
export interface Adviser {
  adviceOn(disclosures: readonly Disclosure[]): Promise<Advice[]>;
}

export const isAdviser = (engine: Engine): engine is Engine & Adviser => "adviceOn" in engine;

export const linesOf = (advice: readonly Advice[]): string[] => advice.flatMap(({ text, sql = [] }) => [text, ...sql]);
