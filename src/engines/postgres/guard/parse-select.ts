import { type Node, parseSync } from "libpg-query";
import { messageOf, Refusal } from "../../../errors.ts";
import { noStatement, notASelect, severalStatements } from "../../../guard/refusals.ts";
import { GUIDANCE } from "../dialect.ts";
import { type Edit, OPERATOR_CHARACTERS, SqlText } from "../sql-text.ts";
import { as, findAll } from "./tree.ts";

/** Each trial parses the whole query, to find one more ? that is an operator. */
const MOST_TRIALS = 32;
const TRIAL_PREFIX = "00000";

export interface ParsedSelect {
  /** With $n for each ? that is a parameter. Locations in `tree` refer to this. */
  readonly text: SqlText;
  readonly tree: Node;
  readonly parameterCount: number;
}

export function parseSelect(sql: string): ParsedSelect {
  const text = numberQuestionMarks(orSyntaxError(() => SqlText.of(sql)));
  const statements = text.tokens.length === 0 ? [] : (orSyntaxError(() => parseSync(text.sql)).stmts ?? []);
  const tree = statements[0]?.stmt;
  if (!tree) throw noStatement();
  if (statements.length > 1) throw severalStatements();
  if (!as("SelectStmt", tree)) throw notASelect();
  const numbers = findAll("ParamRef", tree).map(({ number = 0 }) => number);
  return { text, tree, parameterCount: Math.max(0, ...numbers) };
}

/** The parser tells a parameter from JSON's ? operator: where an operator belongs, a number is a syntax error. */
function numberQuestionMarks(written: SqlText): SqlText {
  const marks = written.tokens.some(({ tokenName }) => tokenName === "PARAM") ? [] : questionMarksIn(written);
  const numbered = (prefix: string): string =>
    written.edited(marks.map((mark, at) => ({ ...mark, text: `${prefix}${at + 1}` })));
  for (let trials = 0; marks.length > 0; trials++) {
    if (trials > MOST_TRIALS) {
      throw new Refusal("INVALID_INPUT", "The query has too many question marks that could be parameters.", {
        hint: "Number the parameters: $1, $2. Or write jsonb_exists(value, key) for JSON's operator.",
      });
    }
    const operator = firstMisplaced(numbered(TRIAL_PREFIX));
    if (operator === 0 || marks.splice(operator - 1, 1).length === 0) return SqlText.of(numbered("$"));
  }
  return written;
}

/** The number of the trial value at which parsing fails, or 0. */
function firstMisplaced(trial: string): number {
  try {
    parseSync(trial);
    return 0;
  } catch (error) {
    return Number(new RegExp(`^syntax error at or near "${TRIAL_PREFIX}(\\d+)"$`).exec(messageOf(error))?.[1] ?? 0);
  }
}

/** Each ? that may be a parameter. The scanner takes `=?` for one operator, so this looks inside operators too. */
function questionMarksIn({ tokens }: SqlText): Edit[] {
  return tokens.flatMap(({ text, start }, at) => {
    if (text.match(OPERATOR_CHARACTERS)?.[0] !== text) return [];
    const followsName = tokens[at - 1]?.tokenName === "IDENT";
    const precedesString = tokens[at + 1]?.tokenName === "SCONST";
    return [...text.matchAll(/(?<!@)\?/g)]
      .filter(({ index }) => !(followsName && index === 0) && !(precedesString && index === text.length - 1))
      .map(({ index }) => ({ start: start + index, end: start + index + 1, text }));
  });
}

function orSyntaxError<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw new Refusal("QUERY_FAILED", `PostgreSQL cannot parse the query: ${messageOf(error)}.`, {
      hint: `Correct the SQL. ${GUIDANCE}`,
    });
  }
}
