import { isWord, type Token, unquote } from "../sql/tokens.ts";
import type { SourceColumn, SourceRelation, SourceSchema } from "./source-schema.ts";

interface Named {
  readonly reads: readonly { readonly relation: SourceRelation; readonly columns: readonly SourceColumn[] }[];
  readonly callsUntracedCode: boolean;
}

const NO_ALIASES = `and cross except fetch from full group having inner intersect join left limit natural offset on or
  order right union using where`.split(/\s+/);
const ROWID = ["rowid", "_rowid_", "oid"];

const nameOf = (token: Token | undefined): string => (token ? unquote(token).toLowerCase() : "");

/** What an expression over a row of `own` reads. It goes by names and knows no scopes, so it finds too much. */
export function namedIn(tokens: readonly Token[], own: SourceRelation, schema: SourceSchema): Named {
  const hasSubquery = tokens.some(
    (token, at) => isWord(token, "select", "table") || (isWord(token, "in") && tokens[at + 1]?.text !== "("),
  );
  // SQLite takes a string for a name where no value can stand.
  const mayBeName = ({ kind }: Token, at: number): boolean =>
    kind === "word" || kind === "quoted" || (kind === "string" && (hasSubquery || tokens[at - 1]?.text === "."));
  const names = tokens.map((token, at) => (mayBeName(token, at) ? nameOf(token) : undefined));
  const takesAll = tokens.some((_, at) => takesAllColumns(tokens, at));
  const hasRowid = ROWID.some((name) => names.includes(name));

  const reads = (hasSubquery ? schema.relations : [own]).flatMap((relation) => {
    const fullName = `.${relation.name
      .toLowerCase()
      .replace(/(?<!")"(?!")/g, "")
      .replaceAll('""', '"')}`;
    const mentions = names.flatMap((name, at) => (name && fullName.endsWith(`.${name}`) ? at : []));
    if (relation !== own && mentions.length === 0) return [];
    const inScope = [...own.columns, ...relation.columns];
    const isWhole = takesAll || mentions.some((at) => isWholeRow(tokens, at, inScope));
    const isNamed = ({ name, primaryKeyPosition }: SourceColumn): boolean =>
      names.includes(name.toLowerCase()) || (hasRowid && primaryKeyPosition > 0);
    return { relation, columns: relation.columns.filter((column) => isWhole || isNamed(column)) };
  });

  const columns = reads.flatMap((read) => read.columns);
  // An operator is a call too, and so is `row.name` if there is no such column.
  const isCall = (token: Token, at: number): boolean =>
    token.kind === "symbol" ||
    tokens[at + 1]?.text === "(" ||
    (tokens[at - 1]?.text === "." && !isAmong(columns, token));
  return {
    reads,
    callsUntracedCode: tokens.some((token, at) => schema.untracedCode?.has(nameOf(token)) && isCall(token, at)),
  };
}

function isAmong(columns: readonly SourceColumn[], token: Token | undefined): boolean {
  return columns.some(({ name }) => name.toLowerCase() === nameOf(token));
}

/** A `*` that is neither a product nor in `count(*)`, NATURAL, or a join in parentheses, which may get an alias. */
function takesAllColumns(tokens: readonly Token[], at: number): boolean {
  const [before, token, next] = [tokens[at - 1], tokens[at], tokens[at + 1]];
  if (token?.text === "*") return before?.text === "." || next?.text === "," || isWord(next, "from");
  const isNestedJoin = token?.text === "(" && isWord(before, "from", "join") && !isWord(next, "select", "with");
  return isNestedJoin || isWord(token, "natural");
}

/** For a table's name at `at`. On PostgreSQL that name, or its alias, is the whole row unless a column follows. */
function isWholeRow(tokens: readonly Token[], at: number, inScope: readonly SourceColumn[]): boolean {
  const isAlone = (place: number): boolean => tokens[place + 1]?.text !== ".";
  if (!isAlone(at)) return false;
  const start = tokens[at - 1]?.text === "." ? at - 2 : at;
  if (isWord(tokens[start - 1], "table", "in")) return true;
  const isInFrom = isWord(tokens[start - 1], "from", "join") && !isWord(tokens[start - 2], "distinct");
  if (!isInFrom && !isAmong(inScope, tokens[at])) return true;

  const aliasAt = at + (isWord(tokens[at + 1], "as") ? 2 : 1);
  const alias = tokens[aliasAt];
  if (!alias || alias.kind === "symbol" || isWord(alias, ...NO_ALIASES)) return false;
  const renamesColumns = tokens[aliasAt + 1]?.text === "(";
  const isUsedAlone = (token: Token, place: number): boolean =>
    place !== aliasAt && nameOf(token) === nameOf(alias) && isAlone(place);
  return renamesColumns || tokens.some(isUsedAlone);
}
