import { constants } from "@photostructure/sqlite";
import { type DisclosedTable, tracedReads } from "../../../disclosure/disclosure.ts";
import type { Token } from "../../../sql/tokens.ts";
import { quoteName } from "../dialect.ts";
import type { Attachment } from "../file/attachment.ts";
import { type Database, rowsOf } from "../file/driver.ts";
import { foldCase, tokenize } from "../tokens.ts";
import { ALLOWED_FUNCTIONS, isCatalogName, SEARCH_FUNCTIONS } from "./allowed-functions.ts";
import { BoundValues } from "./bound-values.ts";
import { MaskFunctions } from "./mask-functions.ts";
import { type RewrittenView, rewriteView } from "./missing-collations.ts";
import { tableFunctionAddresses } from "./program.ts";

const { SQLITE_OK, SQLITE_DENY, SQLITE_SELECT, SQLITE_RECURSIVE, SQLITE_READ, SQLITE_FUNCTION, SQLITE_PRAGMA } =
  constants;
const BACKING_SUFFIXES = ["config", "content", "data", "docsize", "idx", "segdir", "segments", "stat"];

export type Authorizer = NonNullable<Parameters<Database["setAuthorizer"]>[0]>;

/** The owner's database as the guard uses it: its definitions, and the rules under which SQL runs on it. */
export class Source {
  readonly file: Attachment;
  readonly database: Database;
  readonly schemaName: string;
  readonly catalog: Attachment["catalog"];
  readonly maskFunctions = new MaskFunctions();
  readonly boundValues: BoundValues;
  readonly tableFunctions: ReadonlySet<unknown>;
  readonly #rewrittenViews = new Map<string, RewrittenView | undefined>();
  #authorizer: Authorizer | undefined;

  constructor(file: Attachment) {
    this.file = file;
    this.database = file.database;
    this.schemaName = file.schemaName;
    this.catalog = file.catalog;
    this.boundValues = new BoundValues(file.database);
    this.tableFunctions = tableFunctionAddresses(file.database);
    file.database.setAuthorizer((...request) => this.#authorizer?.(...request) ?? SQLITE_OK);
  }

  /** The rows of a pragma about one table or index. */
  pragma<Row>(pragma: string, name: string): Row[] {
    return rowsOf(this.database, `PRAGMA ${this.schemaName}.${pragma}(${quoteName(name)})`);
  }

  /** The definition of a view. Empty for anything else. */
  viewTokens(name: string): Token[] {
    const entry = this.catalog.get(foldCase(name));
    return entry?.type === "view" ? tokenize(entry.sql ?? "") : [];
  }

  /** Undefined unless it is a view that needs a collation which SQLite lacks. */
  rewrittenView(name: string): RewrittenView | undefined {
    const entry = this.catalog.get(foldCase(name));
    if (entry?.type !== "view") return undefined;
    if (!this.#rewrittenViews.has(name)) this.#rewrittenViews.set(name, rewriteView(this, entry));
    return this.#rewrittenViews.get(name);
  }

  /** A table or view of the owner's, as an item of FROM. */
  relationSql(name: string): string {
    const rewritten = this.rewrittenView(name);
    return rewritten ? `(${rewritten.select}) AS ${quoteName(name)}` : `${this.schemaName}.${quoteName(name)}`;
  }

  /** Lets `work` change `temp`. No caller's SQL runs inside it. */
  changeTemp(work: () => void): void {
    this.file.forgetStatements();
    this.database.exec("PRAGMA query_only = OFF");
    try {
      work();
    } finally {
      this.database.exec("PRAGMA query_only = ON");
    }
  }

  /** For the caller's SQL. Not enough alone: SQLite reports no read for a column that a join names in USING. */
  guarded<Result>(searched: readonly DisclosedTable[], work: () => Result): Result {
    return this.authorizedBy(searched.length > 0 ? this.#alsoSearching(searched) : this.#onlyThroughViews, work);
  }

  authorizedBy<Result>(authorizer: Authorizer, work: () => Result): Result {
    this.#authorizer = authorizer;
    try {
      return work();
    } finally {
      this.#authorizer = undefined;
    }
  }

  /** A search runs statements of its own. The caller's cannot open what those read: the plan check sees to that. */
  #alsoSearching(searched: readonly DisclosedTable[]): Authorizer {
    const readable = new Set(
      searched
        .flatMap((table) => [
          table.name,
          ...BACKING_SUFFIXES.map((suffix) => `${table.name}_${suffix}`),
          ...tracedReads(table).map(({ relation }) => relation),
        ])
        .map(foldCase),
    );
    return (...request) => {
      const [action, subject, name] = request;
      const isForSearch =
        (action === SQLITE_READ && readable.has(foldCase(subject ?? ""))) ||
        (action === SQLITE_FUNCTION && SEARCH_FUNCTIONS.has(foldCase(name ?? ""))) ||
        (action === SQLITE_PRAGMA && subject === "data_version");
      return isForSearch ? SQLITE_OK : this.#onlyThroughViews(...request);
    };
  }

  readonly #onlyThroughViews: Authorizer = (action, table, name, schema, view) => {
    if (action === SQLITE_SELECT || action === SQLITE_RECURSIVE) return SQLITE_OK;
    const isAllowed =
      action === SQLITE_FUNCTION
        ? ALLOWED_FUNCTIONS.has(name ?? "") || this.maskFunctions.has(name) || this.boundValues.has(name)
        : action === SQLITE_READ &&
          (!name || schema === "temp" || (schema === "main" ? !isCatalogName(table ?? "") : view !== null));
    return isAllowed ? SQLITE_OK : SQLITE_DENY;
  };
}
