import type { Parameter } from "../../../guard/query.ts";
import { functionRefused, notASelect } from "../../../guard/refusals.ts";
import { isWord, type Token } from "../../../sql/tokens.ts";
import { variableName } from "../../../sql/variables.ts";
import { type CheckedTokens, oneStatement, refused, withParameters } from "../../outlined/statement.ts";
import { cannotCompile } from "../dialect.ts";
import { nameOf, quoteText, tokenize } from "../tokens.ts";
import { ALLOWED_FUNCTIONS, BARE_CALLS, BEFORE_PARENTHESIS } from "./allowed-names.ts";
import { faultOf } from "./write-tokens.ts";

const DEEPEST = 200;
/** In Trino's grammar, whatever starts with one of these is a query. */
const QUERIES = ["select", "with", "values", "table"];
// biome-ignore format: a list
const OTHER_STATEMENTS = [
  "alter", "analyze", "call", "comment", "commit", "create", "deallocate", "delete", "deny", "desc", "describe", "drop", "execute", "explain",
  "grant", "insert", "merge", "prepare", "refresh", "reset", "revoke", "rollback", "set", "show", "start", "truncate", "update", "use",
];
const CLOSINGS: Readonly<Record<string, string>> = { ")": "(", "]": "[" };

/** Splits the caller's SQL, puts the parameters in, and checks the result. */
export function checkTokens(sql: string, parameters: readonly Parameter[]): CheckedTokens {
  // In `json_object('a':id)`, that is no variable.
  const tokens = tokenize(sql).flatMap((token): Token[] => {
    const name = variableName(token);
    return name
      ? [
          { ...token, kind: "symbol", text: ":" },
          { kind: "word", text: name, start: token.start + 1 },
        ]
      : [token];
  });
  const checked = withParameters(oneStatement(tokens), parameters, quoteText);
  checkStatement(checked.tokens);
  return checked;
}

/** Refuses all but a query that calls only allowed functions. Tables come later. */
export function checkStatement(tokens: readonly Token[]): void {
  const first = tokens.find(({ text }) => text !== "(");
  if (isWord(first, ...OTHER_STATEMENTS)) throw notASelect();
  const fault = tokens.map(faultOf).find(Boolean);
  if (fault) throw cannotCompile(fault);
  if (!isWord(first, ...QUERIES)) throw cannotCompile("it does not start with SELECT or WITH");

  const firstDefine = tokens.findIndex((token) => isWord(token, "define"));
  const open: string[] = [];
  for (const [at, { kind, text }] of tokens.entries()) {
    if ((text === "(" || text === "[") && open.push(text) > DEEPEST)
      throw cannotCompile(`it nests more than ${DEEPEST} parentheses`);
    if ((text === ")" || text === "]") && open.pop() !== CLOSINGS[text])
      throw cannotCompile(`a ${text} closes nothing`);
    if (kind === "word") checkWord(tokens, at);
    if (text === "(") checkCall(tokens, at - 1, firstDefine !== -1 && firstDefine < at);
  }
  if (open.length > 0) throw cannotCompile(`a ${open.at(-1)} is not closed`);
}

/** Where each name of three or more parts starts. Only such a name can lead to a catalog. */
export function longNames(tokens: readonly Token[]): number[] {
  const isPart = (at: number): boolean => nameOf(tokens[at]) !== undefined;
  const isDot = (at: number): boolean => tokens[at]?.text === ".";
  return tokens.flatMap((_, at) =>
    !isDot(at - 1) && isPart(at) && isDot(at + 1) && isPart(at + 2) && isDot(at + 3) && isPart(at + 4) ? at : [],
  );
}

function checkWord(tokens: readonly Token[], at: number): void {
  const [token, next] = [tokens[at] as Token, tokens[at + 1]];
  const word = token.text.toLowerCase();
  if (BARE_CALLS.has(word)) throw functionRefused(word);
  if ((word === "delete" && isWord(next, "from")) || (word === "insert" && isWord(next, "into"))) throw notASelect();
  // A CTE would ignore it, and give today's rows.
  if (word === "for" && isWord(next, "version", "timestamp") && isWord(tokens[at + 2], "as"))
    throw refused("FOR VERSION AS OF and FOR TIMESTAMP AS OF are", "Query the table as it is now.");
  // It takes whole files, and so tells which rows share one.
  if (word === "tablesample" && isWord(next, "system"))
    throw refused("TABLESAMPLE SYSTEM is", "Use BERNOULLI, or LIMIT.");
  // One could take the name of a function that a mask calls.
  const isDefinition = !isWord(tokens[at + 2], "as") && tokens[at + 2]?.text !== "(";
  if (word === "with" && isWord(next, "function", "session") && isDefinition)
    throw refused("WITH FUNCTION and WITH SESSION are", "Send a plain SELECT.");
}

/** `at` is just before a parenthesis. */
function checkCall(tokens: readonly Token[], at: number, followsDefine: boolean): void {
  const name = nameOf(tokens[at]);
  if (name === undefined) return;
  if (isWord(tokens[at], "table"))
    throw refused("Table functions are", "Select from the listed tables, or use UNNEST.");
  if (tokens[at - 1]?.text === ".") throw functionRefused(`${nameOf(tokens[at - 2]) ?? ""}.${name}`);
  if (ALLOWED_FUNCTIONS.has(name) || isColumnList(tokens, at, followsDefine)) return;
  if (tokens[at]?.kind !== "word" || !BEFORE_PARENTHESIS.has(name)) throw functionRefused(name);
}

/** `name (a, b) AS (`, `AS name (a, b)` and `) name (a, b)`. No call can stand in these places, but after DEFINE's AS. */
function isColumnList(tokens: readonly Token[], at: number, followsDefine: boolean): boolean {
  let end = at + 3;
  while (nameOf(tokens[end - 1]) !== undefined && tokens[end]?.text === ",") end += 2;
  if (nameOf(tokens[end - 1]) === undefined || tokens[end]?.text !== ")") return false;
  if (isWord(tokens[end + 1], "as") && tokens[end + 2]?.text === "(") return true;
  if (isWord(tokens[at - 1], "as")) return !followsDefine || tokens[at - 2]?.text === ")";
  return tokens[at - 1]?.text === ")" || (isWord(tokens[at - 1], "ordinality") && isWord(tokens[at - 2], "with"));
}
