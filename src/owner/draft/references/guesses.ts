import type { SourceColumn, SourceRelation } from "../../../disclosure/source-schema.ts";
import type { Parent, Parents, Spelling } from "./parents.ts";
import { columnWords, type TableName, tableName } from "./spelling.ts";
import * as vocabulary from "./vocabulary.ts";

/** One reading of a column's name. */
export interface Guess {
  /** Several, if the name fits them equally well. */
  readonly parents: readonly Parent[];
  /** Why a person should look at it, even if the values agree. */
  readonly doubt?: string;
  /** What becomes of the guess when there are no values to check. By default it stands. */
  readonly withoutValues?: "doubt" | "drop";
}

/** A name that fits more tables than this says nothing. */
const MOST_RIVALS = 3;
/** From this many tables on, a first word that they share marks one application's tables. */
const FEWEST_IN_AN_APPLICATION = 3;

/** Reads the names of one table's columns as references. It knows no types and no values. */
export class Guesser {
  readonly #table: SourceRelation;
  readonly #name: TableName;
  readonly #parents: Parents;
  /** The beginnings of the table's name, longest first: `wp` in `wp_posts`, `order` in `order_items`. */
  readonly #prefixes: string[] = [];
  readonly #subjects: string[];

  constructor(table: SourceRelation, parents: Parents) {
    this.#table = table;
    this.#name = tableName(table.name);
    this.#parents = parents;
    this.#subjects = [this.#name.stem];
    for (let length = this.#name.words.length - 1; length > 0; length--) {
      const start = this.#name.words.slice(0, length);
      (parents.isPrefix(start) ? this.#prefixes : this.#subjects).push(start.join(""));
    }
  }

  /** The likeliest first. */
  guessesFor(column: SourceColumn): Guess[] {
    const words = columnWords(column.name).filter((word, at, all) => !isTrailingNumber(word, at, all));
    const isOwnKey = column === this.#parents.of(this.#table)?.key;
    const guesses = isOwnKey ? this.#asSharedKey(words) : this.#asReference(words, column.family === "text");
    return guesses.filter(({ parents }) => parents.length > 0);
  }

  /** `user_stats.user_id` extends a user, while `order_items.item_id` only numbers its own rows. */
  #asSharedKey(words: readonly string[]): Guess[] {
    const spelled = words.join("");
    const namesItself = [this.#name.stem, this.#name.words.join("")].some(
      (own) => own.endsWith(words.slice(0, -1).join("")) && (words.length > 1 || `${own}id`.endsWith(spelled)),
    );
    return namesItself ? [] : [{ parents: this.#others(this.#named("table and key", spelled)) }];
  }

  #asReference(words: readonly string[], isText: boolean): Guess[] {
    const unnumbered = words.filter((word) => !/^\d/.test(word));
    const guesses: Guess[] = [];
    for (const at of words.keys()) {
      const [role, rest] = [words.slice(0, at), words.slice(at)];
      if (this.#namesAnotherSystem(role)) return guesses;
      if (at > 0 && rest.length < 2) break;
      guesses.push(...this.#byTable(role, rest));
    }
    // `featured_user2_id`, now that no table of that very name was found.
    if (unnumbered.length < words.length) return [...guesses, ...this.#asReference(unnumbered, isText)];
    return [...guesses, ...this.#byRelationship(words, isText), ...this.#byLooseName(words)];
  }

  /** `last_post_user_id` has the role `last_post`, and the rest names a table and its key. */
  #byTable(role: readonly string[], rest: readonly string[]): Guess[] {
    const spelled = rest.join("");
    const named = this.#named("table and key", spelled);
    // Beside a table of users, a key called `user_id` is itself a reference.
    const keyed = named.length > 0 ? [] : this.#find("key", spelled);
    if (role.length > 0) {
      const isPlainRole = role.some((word) => vocabulary.ROLES.has(word) || /(ed|ing)$/.test(word));
      return [
        { parents: named, withoutValues: isPlainRole ? undefined : "doubt" },
        { parents: keyed, withoutValues: "doubt" },
      ];
    }
    // Without a role, its own table's name means something else: `muted_users.muted_user_id` is a user.
    return [
      { parents: this.#others(named) },
      ...this.#subjects.map((subject) => ({ parents: this.#others(this.#find("table and key", subject + spelled)) })),
      { parents: this.#others(keyed), withoutValues: rest.length > 1 ? "doubt" : "drop" },
    ];
  }

  /** Names that tell what the parent is to this row, and not its table: `parent_id`, `created_by`, `author_id`. */
  #byRelationship(words: readonly string[], isText: boolean): Guess[] {
    const hasKeyWord = words.at(-1) === "id";
    const [last, before = ""] = (hasKeyWord ? words.slice(0, -1) : words).toReversed();
    // As text, `created_by` and `author` mostly hold a name.
    const withoutValues = isText && !hasKeyWord ? "drop" : undefined;
    const own = this.#parents.of(this.#table);
    if (last === "parent" && (before === "" || this.#name.stem.endsWith(before))) {
      return own ? [{ parents: [own], withoutValues }] : [];
    }
    const isDoer = last === "by" && vocabulary.PARTICIPLE.test(before);
    const isColleague = vocabulary.COLLEAGUES.has(last) || (last === "to" && before === "reports");
    const isActor = vocabulary.ACTORS.has(last) || (last === "to" && before === "assigned");
    if (!(isDoer || isColleague || isActor)) return [];
    // Where there is a table of authors, `author_id` leads there or nowhere.
    if (this.#named("table", last ?? "").length > 0) return [];
    const stems = isColleague ? vocabulary.COLLEAGUE_TABLES : vocabulary.ACTOR_TABLES;
    const tables = stems.map((stem) => this.#named("table", stem)).filter((parents) => parents.length > 0);
    const doubt = isDoer && tables.length === 1 ? undefined : "it names a person, but no table";
    return tables.map((parents) => ({ parents, doubt, withoutValues }));
  }

  /** `country` for `countries`, and `customer_id` for `crm_customers`. Only values can bear these out. */
  #byLooseName(words: readonly string[]): Guess[] {
    const spelled = words.join("");
    const [bare, prefixed] = [this.#named("table", spelled), this.#find("without prefix", spelled)];
    return [
      { parents: this.#others(bare), doubt: "it names the table, but no key", withoutValues: "drop" },
      { parents: this.#others(prefixed), doubt: "it names only a part of the table", withoutValues: "drop" },
    ];
  }

  #namesAnotherSystem(role: readonly string[]): boolean {
    const { words } = this.#name;
    const isNamedByTable = role[0] === words[0] && vocabulary.RECORDS_OF_A_SERVICE.has(words.at(-1));
    return (
      (isNamedByTable && this.#prefixes.length > 0) ||
      // `GitHubUserId` splits its first word in two.
      role.some((word, at) => [word, word + role[at + 1]].some((name) => vocabulary.OTHER_SYSTEMS.has(name)))
    );
  }

  /** With this table's prefix or without: from `wp_comments`, a user is in `wp_users`. */
  #named(spelling: "table" | "table and key", text: string): Parent[] {
    const plain = this.#find(spelling, text);
    const isApplication = this.#parents.countStartingWith(this.#name.words[0]) >= FEWEST_IN_AN_APPLICATION;
    if (plain.length > 0 && !isApplication) return plain;
    const prefixed = this.#prefixes.map((prefix) => this.#find(spelling, prefix + text));
    return prefixed.find((parents) => (plain.length > 0 ? this.#others(parents) : parents).length > 0) ?? plain;
  }

  #find(spelling: Spelling, text: string): Parent[] {
    const found = this.#parents.find(spelling, text, this.#name.schema);
    return found.size > MOST_RIVALS ? [] : [...found];
  }

  #others(parents: readonly Parent[]): Parent[] {
    return parents.filter(({ table }) => table !== this.#table);
  }
}

/** The 2 of `user_id_2`. */
function isTrailingNumber(word: string, at: number, words: readonly string[]): boolean {
  return at === words.length - 1 && words[at - 1] === "id" && /^\d/.test(word);
}
