import type { Disclosure, OwnerSql } from "../disclosure/disclosure.ts";
import { ownerSqlOf } from "../disclosure/disclosure.ts";
import type { ErrorAt } from "../errors.ts";
import { Refusal } from "../errors.ts";
import type { Dialect } from "../sql/dialect.ts";
import { withDepth } from "../sql/tokens.ts";
import { variableName } from "../sql/variables.ts";

interface Compiler {
  readonly dialect: Dialect;
  vet(disclosure: Disclosure, errorAt: ErrorAt): Promise<void>;
}

/** Throws `errorAt(…)` unless every row filter and computed column can be embedded, and the engine can keep every rule. */
export async function vetRules(engine: Compiler, disclosure: Disclosure, errorAt: ErrorAt): Promise<void> {
  for (const ownerSql of disclosure.tables.items.flatMap(ownerSqlOf)) {
    const fault = shapeFault(ownerSql, engine.dialect);
    if (fault) throw errorAt(ownerSql.path, fault);
  }
  await engine.vet(disclosure, errorAt).catch((error) => {
    if (!(error instanceof Refusal && error.code === "RESOURCE_LIMIT")) throw error;
    throw errorAt(["tables"], `the row filters and computed columns could not be checked. ${error.message}`);
  });
}

/** Engines put the SQL in parentheses, which it must not leave, and beside the caller's parameters, which it must not read. */
function shapeFault({ sql, column }: OwnerSql, { tokenize }: Dialect): string | undefined {
  const tokens = withDepth(tokenize(sql));
  if (tokens.some(({ depth, text }) => depth < 0 || text === ";")) return "must be one SQL expression.";
  const parameter = tokens.find((token) => token.kind === "parameter" && (column || !variableName(token)));
  return parameter && `${parameter.text} cannot be used. Variables are written :name, and only in \`rows\`.`;
}
