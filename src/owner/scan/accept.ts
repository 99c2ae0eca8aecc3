import { ConfigError } from "../../errors.ts";
import { globMatcher } from "../../glob.ts";
import type { Gap } from "./coverage.ts";
import type { Finding } from "./findings.ts";

// `--accept`: the findings and gaps that the owner knows of, so that only new ones fail the scan.

const UNREAD = "unread";

export function nameOfFinding({ table, column, kind, source }: Finding): string {
  return `${table}.${column}=${source ? `${source.table}.${source.columns.join("+")}` : kind}`;
}

export function nameOfGap({ table, column }: Gap): string {
  return `${table}${column === undefined ? "" : `.${column}`}=${UNREAD}`;
}

export class Accepted {
  readonly #globs: { readonly written: string; readonly matches: (name: string) => boolean; isUsed: boolean }[];

  constructor(globs: readonly string[]) {
    this.#globs = globs.map((written) => {
      if (written.trim() === "")
        throw new ConfigError("--accept takes TABLE.COLUMN, or TABLE.COLUMN=WHAT as the scan prints it.");
      return { written, matches: globMatcher(written.includes("=") ? written : `${written}=*`), isUsed: false };
    });
  }

  /** A gap must be accepted as a gap, or a table that fails would pass for one whose findings are known. */
  has(name: string, isGap: boolean): boolean {
    const fitting = this.#globs.filter(
      ({ written, matches }) => written.endsWith(`=${UNREAD}`) === isGap && matches(name),
    );
    for (const glob of fitting) glob.isUsed = true;
    return fitting.length > 0;
  }

  get unused(): string[] {
    return this.#globs.flatMap(({ written, isUsed }) => (isUsed ? [] : written));
  }
}
