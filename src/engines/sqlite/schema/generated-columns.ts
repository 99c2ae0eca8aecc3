import { type Token, withDepth } from "../../../sql/tokens.ts";
import { foldCase, possibleNames, tokenize } from "../tokens.ts";

/**
 * For each generated column, the columns it derives from, through other generated columns too. SQLite does not say,
 * so this takes every column that its definition mentions, which errs towards masking.
 */
export function generatedSources(
  createTable: string,
  columns: readonly string[],
  generated: readonly string[],
): Map<string, string[]> {
  // Column definitions come first in the list, in the columns' order.
  const definitions: Token[][] = [[]];
  for (const token of withDepth(tokenize(createTable))) {
    if (token.depth === 1 && token.text === ",") definitions.push([]);
    else if (token.depth > 1) definitions.at(-1)?.push(token);
  }
  const direct = (name: string): string[] => {
    const mentioned = possibleNames(definitions[columns.indexOf(name)] ?? []);
    return generated.includes(name) ? columns.filter((column) => mentioned.has(foldCase(column))) : [];
  };
  return new Map(
    generated.map((name) => {
      const reached = new Set([name]);
      for (const column of reached) for (const source of direct(column)) reached.add(source);
      return [name, [...reached].slice(1)];
    }),
  );
}
