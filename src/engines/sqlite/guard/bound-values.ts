import { type BoundValue, type Database, unguessableName } from "../file/driver.ts";

/** A view can have no parameters, so ours get their values from two functions that no caller can name. */
export class BoundValues {
  /** The values of the running query's key look-ups. */
  lookedUp: readonly (BoundValue | Uint8Array)[] = [];
  readonly #variables: BoundValue[] = [];
  readonly #names = { variable: unguessableName(), lookedUp: unguessableName() };

  constructor(database: Database) {
    database.function(this.#names.variable, { deterministic: true }, (at: number) => this.#variables[at]);
    // Not deterministic, so that the planner cannot try the value on its statistics, which count hidden rows.
    database.function(this.#names.lookedUp, { deterministic: false }, (at: number) => this.lookedUp[at]);
  }

  has(name: string | null): boolean {
    return name === this.#names.variable || name === this.#names.lookedUp;
  }

  /** For a value that stays the same while the connection lives. */
  variableSql(value: BoundValue): string {
    return `${this.#names.variable}(${this.#variables.push(value) - 1})`;
  }

  /** `position` is SQL for an index into `lookedUp`. */
  lookedUpSql(position: string): string {
    return `${this.#names.lookedUp}(${position})`;
  }
}
