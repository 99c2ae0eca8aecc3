import type { Parameter } from "../../../guard/query.ts";
import { functionRefused, notASelect } from "../../../guard/refusals.ts";
import { isWord, type Token } from "../../../sql/tokens.ts";
import { type CheckedTokens, oneStatement, refused, withParameters } from "../../outlined/statement.ts";
import { cannotCompile } from "../dialect.ts";
import { isName, nameOf, quoteText, tokenize } from "../tokens.ts";
import * as names from "./allowed-names.ts";
import { faultOf, isBesideDot } from "./write-tokens.ts";

const DEEPEST = 200;

/** Splits the caller's SQL, puts the parameters in, and checks the result. */
export function checkTokens(sql: string, parameters: readonly Parameter[]): CheckedTokens {
  const checked = withParameters(oneStatement(tokenize(sql)), parameters, quoteText);
  checkStatement(checked.tokens);
  return checked;
}

/** Refuses all but a query that only reads, names no variable and calls only allowed functions. Tables come later. */
export function checkStatement(tokens: readonly Token[]): void {
  const first = tokens.find(({ text }) => text !== "(")?.text.toLowerCase() ?? "";
  if (names.OTHER_STATEMENTS.has(first)) throw notASelect();
  for (const token of tokens) checkSpelling(token);
  if (!names.STATEMENTS.has(first)) throw cannotCompile("it does not start with SELECT or WITH");

  /** Where each parenthesis that is still open stands. */
  const open: number[] = [];
  for (const [at, { kind, text, start }] of tokens.entries()) {
    if (text === "(" && open.push(at) > DEEPEST) throw cannotCompile(`it nests more than ${DEEPEST} parentheses`);
    if (text === ")" && open.pop() === undefined) throw cannotCompile("a parenthesis is closed that was not opened");
    if (text === "." && !(isName(tokens[at - 1]) && (isName(tokens[at + 1]) || tokens[at + 1]?.text === "*")))
      throw cannotCompile("a dot does not stand between two names");
    // The server would take the word for a keyword, and we for a name.
    if (kind === "word" && tokens[at + 1]?.text === "." && tokens[at + 1]?.start !== start + text.length)
      throw cannotCompile("a space stands before a dot");
    if (kind === "word" && !isBesideDot(tokens, at)) checkWord(tokens, at, open.at(-1) ?? 0);
    if (text === "(") checkCall(tokens, at - 1);
  }
  if (open.length > 0) throw cannotCompile("a parenthesis is not closed");
}

function checkSpelling(token: Token): void {
  if (token.text === "@")
    throw refused("Variables (@name) are", "Use a CTE, or a window function such as ROW_NUMBER().");
  if (token.text.startsWith("/*")) throw refused("Executable comments are", "Write the SQL outside the comment.");
  const fault = faultOf(token);
  if (fault) throw cannotCompile(fault);
}

/** `enclosing` is the index of the parenthesis that it stands in. */
function checkWord(tokens: readonly Token[], at: number, enclosing: number): void {
  const word = tokens[at]?.text.toLowerCase() ?? "";
  if (names.WRITING_WORDS.has(word)) throw notASelect();
  if (names.BARE_CALLS.has(word)) throw functionRefused(word);
  // It would count hidden rows.
  if (word === "rows" && isWord(tokens[at + 1], "examined")) throw refused("ROWS EXAMINED is", "Use a plain LIMIT.");
  if (word !== "for" || isWord(tokens[enclosing - 1], "substring", "substr", "mid")) return;
  // Any other FOR takes locks, moves a sequence, or reads rows that were deleted.
  if (!isWord(tokens[at + 1], "ordinality", "join", "order", "group"))
    throw refused("FOR UPDATE, FOR SHARE, FOR SYSTEM_TIME and sequences are", "Send a plain SELECT.");
}

/** `at` is just before a parenthesis. */
function checkCall(tokens: readonly Token[], at: number): void {
  const written = nameOf(tokens[at]);
  if (written === undefined) return;
  if (tokens[at - 1]?.text === ".") throw functionRefused(`${nameOf(tokens[at - 2])}.${written}`);
  // Beyond ASCII, the server may take other letters for equal than we do.
  const name = written.replace(/[A-Z]+/g, (capitals) => capitals.toLowerCase());
  if (names.ALLOWED_FUNCTIONS.has(name) || isColumnList(tokens, at)) return;
  if (tokens[at]?.kind === "word" && names.BEFORE_PARENTHESIS.has(name)) return;
  if (name === "partition") throw refused("PARTITION is", "Filter on the partitioning column.");
  throw functionRefused(written);
}

/** `name (a, b) AS (` and `) AS name (a, b)`. No expression can stand in either place. */
function isColumnList(tokens: readonly Token[], at: number): boolean {
  let end = at + 3;
  while (isName(tokens[end - 1]) && tokens[end]?.text === ",") end += 2;
  if (!isName(tokens[end - 1]) || tokens[end]?.text !== ")") return false;
  const isCte = isWord(tokens[end + 1], "as") && tokens[end + 2]?.text === "(";
  return isCte || tokens[at - (isWord(tokens[at - 1], "as") ? 2 : 1)]?.text === ")";
}
