import type { SourceSchema } from "../../disclosure/source-schema.ts";
import type { RoleView } from "../../gateway/enforcer.ts";
import { blankLiterals } from "../../sql/blank-literals.ts";
import type { Dialect } from "../../sql/dialect.ts";
import type { Token } from "../../sql/tokens.ts";

const KEYWORDS = new Set(
  `all alter analyze and any as asc attach begin between boolean by call case cast collate commit conflict copy create
  cross current current_date current_timestamp database date delete desc detach distinct do drop else end escape except
  exists explain false fetch filter first for from full glob grant group having if ilike in index inner insert int
  integer intersect interval into is join last lateral left like limit natural not null nulls numeric offset on only or
  order outer over partition pragma real recursive regexp replace returning right rollback rowid rows select set show
  table temp text then timestamp trigger true truncate union update using vacuum values view when where window
  with describe div dumpfile handler outfile rlike separator signed straight_join unsigned use xor`.split(/\s+/),
);
/** What a reviewer would want to see that a caller tried. A prefix is not enough: a value could follow it. */
const CATALOG = new Set(
  `information_schema columns tables pg_attribute pg_authid pg_catalog pg_class pg_database pg_namespace pg_proc pg_roles
  pg_settings pg_shadow pg_stat_activity pg_statistic pg_stats pg_tables pg_user pg_views dbstat pragma_database_list
  pragma_table_info pragma_table_list pragma_table_xinfo sqlite_master sqlite_schema sqlite_sequence sqlite_stat1
  sqlite_stat4 sqlite_temp_master sqlite_temp_schema mysql performance_schema sys column_statistics general_log global_priv
  processlist routines schemata slow_log statistics user_privileges views system runtime metadata queries catalogs jmx`.split(
    /\s+/,
  ),
);
/** Calls that no dialect lists: SQL's own syntax, ways to a file, and MySQL's ways to waste time. */
const OTHER_CALLS =
  "array benchmark coalesce greatest least load_extension nullif readfile row sleep trim writefile".split(" ");
const LONGEST_ALIAS = 2;

/** Takes out of SQL and messages whatever could be a value that somebody typed. */
export class Scrubber {
  readonly #dialect: Dialect;
  readonly #names: Set<string>;
  readonly #functions: Set<string>;

  constructor({ relations, untracedCode }: SourceSchema, views: readonly RoleView[], dialect: Dialect) {
    this.#dialect = { ...dialect, tokenize: (sql) => dialect.tokenize(sql).flatMap(splitParameter) };
    const tables = [...relations, ...views.flatMap(({ disclosure }) => disclosure.tables.items)];
    const names = [
      ...tables.flatMap(({ name, columns }) => [name, ...name.split("."), ...columns.map((column) => column.name)]),
      ...views.flatMap(({ disclosure }) => disclosure.variables),
    ];
    this.#names = new Set(names.map((name) => name.toLowerCase()));
    const listed = views.flatMap(({ disclosure }) =>
      disclosure.functions.flatMap((name) => name.toLowerCase().split(".")),
    );
    this.#functions = new Set([...dialect.functions, ...(untracedCode ?? []), ...listed, ...OTHER_CALLS]);
  }

  /** Blanks unknown words as well as literals: refused text need not be SQL, and people forget the quotes. */
  sql(sql: string): string {
    const keeps = ({ kind, text, start }: Token): boolean => {
      if (kind !== "word") return true;
      const lower = text.toLowerCase();
      const isCall = this.#functions.has(lower) && sql[start + text.length] === "(";
      const isGrammar = KEYWORDS.has(lower) || CATALOG.has(lower) || isCall;
      const isAlias = text.length <= LONGEST_ALIAS && /^[a-z]/.test(text);
      return this.#isName(text) || (/^\w+$/.test(text) && (isGrammar || isAlias));
    };
    return blankLiterals(sql, this.#dialect, (name) => this.#isName(name), keeps);
  }

  /** A refusal has the caller's words in quotes, or as what is not allowed. They are blanked unless they are known. */
  reason(reason: string): string {
    return reason
      .replace(/"(.*)"|".*/s, (quoted, name = "") => (this.#isName(name) ? quoted : "?"))
      .replace(/(?<=^The (?:function|type|operator) ).*?(?=(?:\(\))? is not allowed[\w ]*\.$|$)/s, (name) =>
        this.#functions.has(name.toLowerCase().replace(/^pg_catalog\./, "")) ? name : "?",
      );
  }

  #isName(name: string): boolean {
    return this.#names.has(name.toLowerCase());
  }
}

/** What follows a parameter's sign may be a value, as in `ada@example.org` or `$5000`, so it is judged as a word. */
function splitParameter(token: Token): Token[] {
  const { kind, text, start } = token;
  if (kind !== "parameter" || text.length === 1) return [token];
  return [
    { kind: "symbol", text: text.charAt(0), start },
    { kind: "word", text: text.slice(1), start: start + 1 },
  ];
}
