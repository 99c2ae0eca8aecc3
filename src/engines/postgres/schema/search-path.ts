import { listsBy } from "../../../lists-by-key.ts";
import { quoteName } from "../names.ts";
import { type Step, statement } from "../wire/client.ts";
import { SETTINGS } from "../wire/settings.ts";
import type { TypeRow } from "./catalog-sql.ts";
import type { BuiltInRow, Code, CodeRows, FunctionRow } from "./code-sql.ts";

/** Goes back to the path that every transaction starts with, under which the engine's own statements run. */
export const LEAVE_PATH = statement(`SET LOCAL search_path = ${SETTINGS.search_path}`);

/**
 * What a name without a schema can find. Queries run under the role's own path, so that an extension's types compare
 * as they do in psql, but always with what is built in first.
 */
export class SearchPath {
  /** The role's, without pg_catalog. */
  readonly schemas: readonly string[];
  /** Makes it the transaction's path. */
  readonly enter: readonly Step[];
  /** The functions and types of pg_catalog. */
  readonly builtIns: ReadonlyMap<string, BuiltInRow>;
  /** What the owner or an extension has added, by name. */
  readonly functions: ReadonlyMap<string, readonly FunctionRow[]>;
  readonly jsonFunctions: readonly FunctionRow[];
  readonly operators: ReadonlyMap<string | null, readonly Code[]>;
  readonly types: ReadonlyMap<string, readonly TypeRow[]>;
  /** All user-defined casts. A cast has no name, so it applies whatever the path is. */
  readonly casts: readonly Code[];
  /** In psql these stand in for built-ins, because the role's path has them before pg_catalog. Here they do not. */
  readonly overrides: readonly (Code | TypeRow)[];
  readonly #untrusted: ReadonlySet<string>;

  constructor(resolved: readonly string[], code: CodeRows, types: readonly TypeRow[]) {
    this.schemas = resolved.filter((schema) => schema !== "pg_catalog" && !schema.startsWith("pg_temp"));
    this.enter = statement(`SET LOCAL search_path = ${["pg_catalog", ...this.schemas.map(quoteName), "pg_temp"]}`);
    this.builtIns = new Map(code.builtIns.map((builtIn) => [builtIn.name, builtIn]));
    const within = <Item extends Code | TypeRow>(schemas: readonly string[], items: readonly Item[]): Item[] =>
      items.filter(({ schema }) => schema !== null && schemas.includes(schema));
    this.functions = listsBy(within([...this.schemas, "pg_catalog"], code.functions), ({ name }) => name);
    this.jsonFunctions = [...this.functions.values()].flat().filter(({ name }) => name.startsWith("json"));
    this.operators = listsBy(within([...this.schemas, "pg_catalog"], code.operatorsAndCasts), ({ name }) => name);
    this.types = listsBy(within(this.schemas, types), ({ name }) => name);
    this.casts = code.operatorsAndCasts.filter(({ name }) => name === null);

    const ahead = resolved.slice(0, Math.max(0, resolved.indexOf("pg_catalog")));
    this.overrides = [
      ...within(ahead, [...code.functions, ...code.operatorsAndCasts]).filter(({ shadowsBuiltIn }) => shadowsBuiltIn),
      ...within(ahead, types).filter(({ name }) => this.builtIns.has(name)),
    ];
    this.#untrusted = new Set(code.functions.flatMap(({ oid, isTrusted }) => (isTrusted ? [] : oid)));
  }

  has(schema: string): boolean {
    return schema === "pg_catalog" || this.schemas.includes(schema);
  }

  /** One of these is a domain whose check calls an untrusted function on each value that is made. */
  hasUntrustedCheck(types: readonly TypeRow[]): boolean {
    return types.some(({ checkedBy }) => checkedBy.some((oid) => this.#untrusted.has(oid)));
  }
}
