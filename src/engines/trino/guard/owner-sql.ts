import { ConfigError, Refusal } from "../../../errors.ts";
import { didYouMean } from "../../../nearest-name.ts";
import { outlineOf } from "../../../sql/outline.ts";
import { isWord, type Token } from "../../../sql/tokens.ts";
import { variableName } from "../../../sql/variables.ts";
import type { Catalog } from "../schema/catalog.ts";
import { isSameName, quoteName, tokenize } from "../tokens.ts";
import { type TrinoType, typeSql } from "../types.ts";
import { literalOf } from "./literals.ts";
import { faultOf } from "./write-tokens.ts";

/** Gives SQL for a variable, at its first, second or later place among all the variables of an expression. */
type VariableWriter = (name: string, place: number) => string;

/**
 * A row filter or computed column in parentheses, with the catalog and schema before each table. One that is missed does
 * not compile, since our queries have neither by default. Throws a `ConfigError` without a place in the policy.
 */
export function ownerExpression(written: string, catalog: Catalog, variableSql: VariableWriter = () => "NULL"): string {
  const tokens = tokenize(`SELECT (${written}\n)`);
  const texts = tokens.map(({ text }) => text);
  let place = 0;
  for (const [at, token] of tokens.entries()) {
    const name = variableName(token);
    if (name) texts[at] = variableSql(name, place++);
    const fault = !name && (faultOf(token) ?? meaningFault(token));
    if (fault) throw new ConfigError(`${fault}.`);
  }
  for (const { start, parts } of outlineOf(tokens, isSameName).tables) {
    const [name = ""] = parts;
    if (parts.length === 1 && !catalog.byName.has(name.toLowerCase()))
      throw new ConfigError(`there is no table "${name}".${didYouMean(name, catalog.byName.keys())}`);
    const missing = [catalog.name, catalog.schemaName].slice(0, Math.max(0, 3 - parts.length));
    texts[start] = [...missing.map(quoteName), texts[start]].join(".");
  }
  return texts.slice(1).join(" ");
}

export function hasSubquery(written: string): boolean {
  return tokenize(written).some((token) => isWord(token, "select", "table", "values"));
}

/** Each variable as a value of the type that its place asks for. One without a value is NULL. */
export function typedVariables(types: readonly TrinoType[], values: Readonly<Record<string, string>>): VariableWriter {
  return (name, place) => {
    const type = types[place] as TrinoType;
    const value = Object.hasOwn(values, name) ? values[name] : undefined;
    const literal = value === undefined ? `CAST(NULL AS ${typeSql(type)})` : literalOf(value, type);
    if (literal) return literal;
    throw new Refusal("QUERY_REJECTED", "A variable of this caller does not fit the row filter that uses it.", {
      hint: "Ask the owner to correct the variable, or the credential that holds it.",
      forOwner: `The variable :${name} is compared with the type ${type.base}, and its value is no such thing.`,
    });
  };
}

function meaningFault(token: Token): string | undefined {
  return isWord(token, "current_catalog", "current_schema") ? `${token.text} has no value in our queries` : undefined;
}
