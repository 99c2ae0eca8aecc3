import type { FillingTrigger } from "../../../disclosure/source-schema.ts";
import { isWord, type Token, unquote } from "../../../sql/tokens.ts";
import type { Source } from "../guard/source.ts";
import { foldCase, possibleNames, tokenize } from "../tokens.ts";

/** The triggers that name `table`, with all else that they may read. It errs towards "reads more". */
export function triggersNaming(source: Source, table: string): FillingTrigger[] {
  return source.file.triggers.flatMap(({ name, tbl_name, sql }) => {
    const tokens = tokenize(sql ?? "");
    const on = tokens.findIndex((token) => isWord(token, "on"));
    const rest = tokens.slice(on + (tokens[on + 2]?.text === "." ? 4 : 2));
    const named = possibleNames(tableTokens(rest));
    if (!named.has(foldCase(table))) return [];
    const of = tokens.findIndex((token, at) => isWord(token, "of") && isWord(tokens[at - 1], "update"));
    const watched = of < 0 ? [] : tokens.slice(of + 1, on);
    const columns = possibleNames([...watched, ...rest.filter((_, at) => isOfRow(rest, at))]);
    const tables = [...named].flatMap((each) => {
      const entry = source.catalog.get(each);
      return entry && entry.type !== "index" ? entry.name : [];
    });
    return { name, on: tbl_name, columns: [...columns], tables };
  });
}

/** `new.column` or `old.column`: the only way to the trigger's row without its table's name. */
function isOfRow(tokens: readonly Token[], at: number): boolean {
  const qualifier = tokens[at - 2];
  return tokens[at - 1]?.text === "." && qualifier !== undefined && /^(new|old)$/i.test(unquote(qualifier));
}

/** Without those that can only be columns, since a column may be named like a hidden table. */
function tableTokens(tokens: readonly Token[]): Token[] {
  let isInColumnList = false;
  return tokens.filter(({ text }, at) => {
    if (text === "(" || text === ")") isInColumnList = text === "(" && isWord(tokens[at - 2], "into");
    const isAssigned = tokens[at + 1]?.text === "=" && /^(set|,)$/i.test(tokens[at - 1]?.text ?? "");
    return !isInColumnList && !isAssigned && !isOfRow(tokens, at);
  });
}
