import type { SourceSchema } from "../../disclosure/source-schema.ts";
import type { Dialect } from "../../engines/engine.ts";
import type { RoleView } from "../../gateway/enforcer.ts";

const KEYWORDS = new Set(
  `all alter analyze and any as asc attach begin between boolean by call case cast collate commit conflict copy create
  cross current current_date current_timestamp database date delete desc detach distinct do drop else end escape except
  exists explain false fetch filter first for from full glob grant group having if ilike in index inner insert int
  integer intersect interval into is join last lateral left like limit natural not null nulls numeric offset on only or
  order outer over partition pragma real recursive regexp replace returning right rollback rowid rows select set show
  table temp text then timestamp trigger true truncate union update using vacuum values view when where window
  with`.split(/\s+/),
);
const CATALOG = /^(sqlite_|pg_|pragma_|information_schema$)/;
/** A quoted name, or a word with the parenthesis that makes it a function. */
const NAME = /"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|[\p{L}\p{M}\p{N}_]+\(?/gu;
const LONGEST_ALIAS = 2;

/** Takes out of SQL and messages whatever could be a value that somebody typed. */
export class Scrubber {
  readonly #dialect: Dialect;
  readonly #names: Set<string>;

  constructor({ relations }: SourceSchema, views: readonly RoleView[], dialect: Dialect) {
    this.#dialect = dialect;
    const tables = [...relations, ...views.flatMap(({ disclosure }) => disclosure.tables.items)];
    const names = [
      ...tables.flatMap(({ name, columns }) => [name, ...name.split("."), ...columns.map((column) => column.name)]),
      ...views.flatMap(({ variables }) => variables),
    ];
    this.#names = new Set(names.map((name) => name.toLowerCase()));
  }

  /** Unknown words go too: refused text need not be SQL, and people forget the quotes. */
  sql(sql: string): string {
    const blanked = this.#dialect.blankLiterals(sql, (name) => this.#isName(name));
    return blanked.replace(NAME, (word) => {
      const lower = word.toLowerCase();
      if (/^["`[]/.test(word)) return this.#isName(word.slice(1, -1).replaceAll('""', '"')) ? word : "?";
      const isGrammar = KEYWORDS.has(lower) || CATALOG.test(lower) || word.endsWith("(");
      return isGrammar || this.#isName(word) || (word.length <= LONGEST_ALIAS && /^[a-z]/.test(word)) ? word : "?";
    });
  }

  /** A refusal quotes what it takes from the caller's text. */
  reason(reason: string): string {
    return reason.replace(/"(.*)"|".*/s, (quoted, name = "") => (this.#isName(name) ? quoted : "?"));
  }

  #isName(name: string): boolean {
    return this.#names.has(name.toLowerCase());
  }
}
