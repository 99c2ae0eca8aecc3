import type { Node } from "libpg-query";
import type { Parameter } from "../../../guard/query.ts";
import { listsBy } from "../../../lists-by-key.ts";
import { as, findAll, lastPartOf, partsOf } from "../guard/tree.ts";
import { INTEGERS } from "../schema/types.ts";

const WHOLE_NUMBER = /^-?\d{1,18}$/;
const DECIMAL = /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** Reads the constants of one query as values of a column's type. It gives none where the comparison might differ. */
export class Constants {
  readonly #parameters: readonly Parameter[];
  readonly #uses: ReadonlyMap<number | undefined, readonly unknown[]>;

  constructor(tree: Node, parameters: readonly Parameter[]) {
    this.#parameters = parameters;
    this.#uses = listsBy(findAll("ParamRef", tree), ({ number }) => number);
  }

  /** The text of a value of `type` that compares with a column as `node` does. */
  valueAs(node: Node | undefined, type: string): string | undefined {
    const cast = as("TypeCast", node);
    if (cast) {
      const { names, typmods, arrayBounds } = cast.typeName ?? {};
      const written = lastPartOf(names);
      const value = typmods || arrayBounds || as("TypeCast", cast.arg) ? undefined : this.valueAs(cast.arg, type);
      const isMidnight = written === "date" && type.startsWith("timestamp") && /^\d{4}-\d\d-\d\d$/.test(value ?? "");
      return isMidnight || comparedAs(written) === type ? value : undefined;
    }
    const { ival, fval, boolval } = as("A_Const", node) ?? {};
    const given = this.#parameters[(as("ParamRef", node)?.number ?? 0) - 1];
    const truth = boolval ? (boolval.boolval ?? false) : given;
    if (typeof truth === "boolean") return type === "bool" ? String(truth) : undefined;
    const number = ival ? (ival.ival ?? 0) : (fval?.fval ?? (typeof given === "number" ? given : undefined));
    if (number === undefined) return this.#untyped(node, type);
    const fits = type === "int8" ? WHOLE_NUMBER : type === "numeric" ? DECIMAL : undefined;
    return fits?.test(String(number)) ? String(number) : undefined;
  }

  /** The text of an array of `type`, for what follows IN or `= ANY`. */
  listAs(node: Node | undefined, type: string): string | undefined {
    const elements = as("A_ArrayExpr", node)?.elements;
    const items = as("List", node)?.items ?? elements;
    if (!items) {
      const { arg = node, typeName } = as("TypeCast", node) ?? {};
      const isOfType = !typeName?.typmods && comparedAs(partsOf(typeName?.names).at(-1) ?? type) === type;
      return isOfType ? this.#untyped(arg, type) : undefined;
    }
    // ARRAY['a'] is text, whatever it is compared with.
    if (elements && type !== "text" && items.some((item) => this.#untyped(item, type) !== undefined)) return undefined;
    const values = items.map((item) => this.valueAs(item, type)?.replace(/["\\]/g, "\\$&"));
    return values.includes(undefined) ? undefined : `{${values.map((value) => `"${value}"`)}}`;
  }

  /** A string literal or parameter, which takes the type of what it is compared with. */
  #untyped(node: Node | undefined, type: string): string | undefined {
    const literal = as("A_Const", node)?.sval;
    if (literal) return literal.sval ?? "";
    const { number = 0 } = as("ParamRef", node) ?? {};
    const given = this.#parameters[number - 1];
    // A second use may give the parameter another type, except that only a uuid can be compared with a uuid.
    return typeof given === "string" && (this.#uses.get(number)?.length === 1 || type === "uuid") ? given : undefined;
  }
}

function comparedAs(type: string): string {
  return INTEGERS.includes(type) ? "int8" : type === "varchar" ? "text" : type;
}
