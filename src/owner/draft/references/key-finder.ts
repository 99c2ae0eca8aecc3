import { isReference, type SourceColumn, type SourceRelation } from "../../../disclosure/source-schema.ts";
import type { UnmaskedReader } from "../../unmasked-reader.ts";
import type { Sample } from "../judge/sample.ts";
import type { DraftedKey } from "./drafted-key.ts";
import { type Guess, Guesser } from "./guesses.ts";
import { type Parent, Parents } from "./parents.ts";
import { polymorphicPairs } from "./polymorphic.ts";
import { keyValues, ValueCheck } from "./value-check.ts";

type Grounds = Pick<DraftedKey, "evidence" | "reason" | "isDoubtful">;

const UNREAD: Grounds = { evidence: "unread parent", reason: "its parent was not read", isDoubtful: true };

/** Finds the foreign keys that a database does not declare, where names, types and sampled values agree. */
export class KeyFinder {
  readonly #parents: Parents;
  readonly #values: ValueCheck;
  readonly #mayRead: (table: SourceRelation) => boolean;

  constructor(reader: UnmaskedReader, mayRead: (table: SourceRelation) => boolean) {
    this.#parents = new Parents(reader.schema.relations);
    this.#values = new ValueCheck(reader);
    this.#mayRead = mayRead;
  }

  async keysOf(table: SourceRelation, sample: Sample): Promise<DraftedKey[]> {
    const guesser = new Guesser(table, this.#parents);
    const polymorphic = new Set(polymorphicPairs(table).map(({ column }) => column));
    const keys: DraftedKey[] = [];
    for (const column of table.columns) {
      const { name } = column;
      // A policy cannot have `__proto__` as a key.
      if (!sample.has(name) || name === "__proto__" || isReference(table, name) || polymorphic.has(name)) continue;
      if (mayHoldKeys(column)) keys.push(...(await this.#keysFor(column, guesser.guessesFor(column), sample)));
    }
    return keys;
  }

  /** The first guess that stands. Only unread parents can be several. */
  async #keysFor(column: SourceColumn, guesses: readonly Guess[], sample: Sample): Promise<DraftedKey[]> {
    const tried = new Set<Parent>();
    for (const guess of guesses) {
      // Small numbers are found in most tables, so they cannot speak for a second choice.
      if (tried.size > 0 && column.family === "number") break;
      const doubt = guess.doubt ?? (tried.size > 0 ? "a table with a closer name did not fit" : undefined);
      const standing: DraftedKey[] = [];
      for (const parent of guess.parents.filter((each) => !tried.has(each) && typesAgree(column, each.key))) {
        tried.add(parent);
        const grounds = await this.#groundsFor(column, parent, { ...guess, doubt }, sample);
        const pairs = [{ column: column.name, referencedColumn: parent.key.name }] as const;
        if (grounds) standing.push({ referencedTable: parent.table.name, pairs, isFromPolicy: true, ...grounds });
      }
      if (standing.length === 1) return standing;
      if (standing.length > 1) return standing.filter(({ evidence }) => evidence === "unread parent");
    }
    return [];
  }

  async #groundsFor(column: SourceColumn, parent: Parent, guess: Guess, sample: Sample): Promise<Grounds | undefined> {
    if (!this.#mayRead(parent.table)) return UNREAD;
    const cells = sample.get(column.name) ?? [];
    const values = keyValues(cells);
    const agreement = values.length > 0 ? await this.#values.agreement(values, parent) : undefined;
    if (agreement === "too few") return undefined;
    const { doubt, withoutValues } = guess;
    if (agreement === "all" || agreement === "nearly all") {
      const finding = agreement === "all" ? "values agree" : "values agree, but a few have no parent";
      const reason = doubt ? `${doubt}; ${finding}` : `name, type and ${finding}`;
      return { evidence: "values", reason, isDoubtful: doubt !== undefined };
    }
    if (withoutValues === "drop") return undefined;
    const lack = agreement ? "the values could not be checked" : `no ${cells.length > 0 ? "values" : "rows"} to check`;
    const isDoubtful = doubt !== undefined || withoutValues === "doubt" || agreement === "unknown";
    return { evidence: "names", reason: `${doubt ?? "name and type agree"}; ${lack}`, isDoubtful };
  }
}

function mayHoldKeys({ family, affinity }: SourceColumn): boolean {
  return family === "uuid" || family === "text" || (family === "number" && affinity !== "REAL");
}

/** SQLite lets a column go without a type, and then it may hold any key. */
function typesAgree(column: SourceColumn, key: SourceColumn): boolean {
  return column.family === key.family || column.type === "" || key.type === "";
}
