import { setTimeout as sleep } from "node:timers/promises";
import { ConfigError, messageOf } from "../../errors.ts";
import type { Target } from "../../gateway/known-engines.ts";
import { dropTwin, type ScratchObject } from "../../gateway/owner-access.ts";

/** Signals are ignored while databases are dropped, so a stalled server must not hold the command for ever. */
const LONGEST_DROP_MS = 60_000;

export interface ScratchDatabase extends ScratchObject {
  readonly server: Target;
}

/** The databases that this run has made, or is about to make, and has not dropped, and the role that works in them. */
export class ScratchDatabases {
  #standing: readonly ScratchDatabase[];
  readonly #onChange: (standing: readonly ScratchDatabase[]) => Promise<void>;

  /** No database is made before `onChange` has taken a list with its name. */
  constructor(
    standing: readonly ScratchDatabase[],
    onChange = async (_: readonly ScratchDatabase[]): Promise<void> => {},
  ) {
    this.#standing = standing;
    this.#onChange = onChange;
  }

  add(database: ScratchDatabase): Promise<void> {
    this.#standing = [...this.#standing, database];
    return this.#onChange(this.#standing);
  }

  /** Returns, for the owner, what is left to do by hand. A clone goes first, since making it locks its template. */
  async dropAll(): Promise<string[]> {
    const failures: string[] = [];
    const latestFirst = this.#standing.toReversed();
    // A role cannot be dropped while it owns something.
    for (const database of ["DATABASE", "ROLE"].flatMap((kind) => latestFirst.filter((each) => each.kind === kind))) {
      try {
        await Promise.race([dropTwin(database.server, database), givenUp()]);
        this.#standing = this.#standing.filter((each) => each !== database);
      } catch (error) {
        const todo = `Run on the scratch server: DROP ${database.kind} IF EXISTS ${database.name};`;
        const subject = database.kind === "ROLE" ? "A throwaway role" : "A copy of your data";
        failures.push(`${subject} could not be dropped (${messageOf(error)}). ${todo}`);
      }
    }
    // This fails only if the other process has died, and then there is nobody to tell.
    await this.#onChange(this.#standing).catch(() => {});
    return failures;
  }
}

async function givenUp(): Promise<never> {
  await sleep(LONGEST_DROP_MS, undefined, { ref: false });
  throw new ConfigError("the server does not answer");
}
