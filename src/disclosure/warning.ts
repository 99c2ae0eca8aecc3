/** What is at stake. The report ranks by this, so a new warning takes the kind of the harm that it can do. */
export type WarningKind =
  | "open form"
  | "mask undone"
  | "filter undone"
  | "subtraction"
  | "filter in doubt"
  | "untraced source"
  | "idle rule"
  | "excess rights"
  | "shows less"
  | "upkeep";

/** For the owner. It may name hidden things, and holds no value. */
export interface Warning {
  readonly kind: WarningKind;
  /** The tables, or columns as `table.column`, that need a look. */
  readonly about: readonly string[];
  readonly text: string;
}

export function warning(kind: WarningKind, about: string | readonly string[], text: string): Warning {
  return { kind, about: [about].flat(), text };
}

export function withoutRepeats<Each extends Warning>(warnings: readonly Each[]): Each[] {
  return [...new Map(warnings.map((each) => [each.text, each])).values()];
}
