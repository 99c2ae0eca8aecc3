import { hasSqlDetails, type Node, parseSync, type RawStmt } from "libpg-query";
import { messageOf, Refusal } from "../../../errors.ts";
import { noStatement, notASelect, severalStatements } from "../../refusals.ts";
import { GUIDANCE } from "../dialect.ts";
import { type Edit, SqlText } from "../sql-text.ts";
import { as, findAll } from "./tree.ts";

const MOST_QUESTION_MARKS = 256;

export interface ParsedSelect {
  /** With $n for each ? that is a parameter. Locations in `tree` refer to this. */
  readonly text: SqlText;
  readonly tree: Node;
  readonly parameterCount: number;
}

export function parseSelect(sql: string): ParsedSelect {
  const { text, statements } = parseWithParameters(sql);
  const tree = statements[0]?.stmt;
  if (!tree) throw noStatement();
  if (statements.length > 1) throw severalStatements();
  if (!as("SelectStmt", tree)) throw notASelect();
  const numbers = findAll("ParamRef", tree).map(({ number = 0 }) => number);
  return { text, tree, parameterCount: Math.max(0, ...numbers) };
}

/** The parser tells a parameter from JSON's ? operator: where an operator belongs, $n is a syntax error. */
function parseWithParameters(sql: string): { text: SqlText; statements: RawStmt[] } {
  const written = orSyntaxError(() => SqlText.of(sql));
  const marks = written.tokens.some(({ tokenName }) => tokenName === "PARAM") ? [] : questionMarksIn(written);
  if (marks.length > MOST_QUESTION_MARKS) {
    throw new Refusal("INVALID_INPUT", `The query has more than ${MOST_QUESTION_MARKS} question marks.`, {
      hint: "Use fewer, or number the parameters: $1, $2.",
    });
  }
  for (;;) {
    const numbered = written.edited(marks.map((mark, at) => ({ ...mark, text: `$${at + 1}` })));
    try {
      const statements = written.tokens.length === 0 ? [] : (parseSync(numbered).stmts ?? []);
      return { text: marks.length === 0 ? written : SqlText.of(numbered), statements };
    } catch (error) {
      const [, number] = (hasSqlDetails(error) && /^syntax error at or near "\$(\d+)"$/.exec(error.message)) || [];
      if (!number || marks.splice(Number(number) - 1, 1).length === 0) throw syntaxError(error);
    }
  }
}

/** The scanner takes `=?` for one operator, so they are looked for inside operators. */
function questionMarksIn({ tokens }: SqlText): Edit[] {
  return tokens
    .filter(({ text }) => /^[-+*/<>=~!@#%^&|`?]+$/.test(text))
    .flatMap(({ text, start }) =>
      [...text.matchAll(/(?<!@)\?/g)].map(({ index }) => ({ start: start + index, end: start + index + 1, text })),
    );
}

function orSyntaxError<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw syntaxError(error);
  }
}

function syntaxError(error: unknown): Refusal {
  return new Refusal("QUERY_FAILED", `PostgreSQL cannot parse the query: ${messageOf(error)}.`, {
    hint: `Correct the SQL. ${GUIDANCE}`,
  });
}
