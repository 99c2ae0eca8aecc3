import { constants } from "@photostructure/sqlite";
import type { SourceRelation } from "../../../disclosure/source-schema.ts";
import { messageOf } from "../../../errors.ts";
import { isWord } from "../../../sql/tokens.ts";
import { isStatementFault } from "../file/driver.ts";
import { TABLE_FUNCTIONS } from "../guard/allowed-functions.ts";
import { ATTACHED, opensBtree, programOf } from "../guard/program.ts";
import type { Authorizer, Source } from "../guard/source.ts";
import { foldCase, possibleNames } from "../tokens.ts";

/** Asks SQLite what each view reads. The open form hides a view by this, so it errs towards "reads more". */
export class ViewLineage {
  readonly #source: Source;
  readonly #relations: ReadonlyMap<string, SourceRelation>;
  readonly #tableAtPage: ReadonlyMap<number, string>;

  constructor(source: Source, relations: ReadonlyMap<string, SourceRelation>) {
    this.#source = source;
    this.#relations = relations;
    this.#tableAtPage = new Map([...source.catalog.values()].map((entry) => [entry.rootpage, entry.tbl_name]));
  }

  of(view: SourceRelation): Pick<SourceRelation, "reads" | "broken"> {
    try {
      return { reads: this.#trace(view) };
    } catch (error) {
      if (!isStatementFault(error)) throw error;
      return { broken: messageOf(error) };
    }
  }

  #trace(view: SourceRelation): SourceRelation["reads"] {
    const source = this.#source;
    const reads = new Map<SourceRelation, Set<string>>();
    let isTraceable = true;
    const note = (name: string | null | undefined, column?: string | null): void => {
      const relation = this.#relations.get(foldCase(name ?? ""));
      if (!relation && column && !TABLE_FUNCTIONS.includes(name ?? "")) isTraceable = false;
      if (!relation) return;
      const columns = reads.get(relation) ?? new Set();
      reads.set(relation, column ? columns.add(column) : columns);
    };
    const listen: Authorizer = (action, table, column, _schema, enclosing) => {
      if (action === constants.SQLITE_READ) note(table, column);
      if (this.#relations.get(foldCase(enclosing ?? ""))?.kind === "view") note(enclosing);
      return constants.SQLITE_OK;
    };
    const select = `SELECT * FROM ${source.schemaName}.${view.sqlName}`;
    const program = source.authorizedBy(listen, () => programOf(source.database, select));
    for (const [, opcode, , rootPage, database, virtualTable] of program) {
      if (opcode === "VOpen" && !source.tableFunctions.has(virtualTable)) isTraceable = false;
      if (!opensBtree(opcode)) continue;
      const table = database === ATTACHED ? this.#tableAtPage.get(rootPage) : undefined;
      if (!this.#relations.has(foldCase(table ?? ""))) isTraceable = false;
      note(table);
    }
    if (!isTraceable) return "unknown";

    // The authorizer hears nothing of the columns that NATURAL and USING compare.
    const tokens = [...new Set([view, ...reads.keys()])].flatMap(({ name }) => source.viewTokens(name));
    const isNatural = tokens.some((token) => isWord(token, "natural"));
    const listedInUsing = possibleNames(
      tokens.flatMap((token, at) => {
        if (!isWord(token, "using")) return [];
        const rest = tokens.slice(at + 1);
        return rest.slice(
          0,
          rest.findIndex(({ text }) => text === ")"),
        );
      }),
    );
    reads.delete(view);
    return [...reads].map(([relation, heard]) => {
      const joined = relation.columns.filter(({ name }) => isNatural || listedInUsing.has(foldCase(name)));
      return { relation: relation.name, columns: [...new Set([...heard, ...joined.map(({ name }) => name)])] };
    });
  }
}
