import { ownerSqlOf } from "../../../disclosure/disclosure.ts";
import { listsBy } from "../../../lists-by-key.ts";
import type { ListedFunction } from "../../engine.ts";
import type { RoleAccess } from "../guard/access.ts";
import { quoteName } from "../names.ts";
import type { Transaction } from "../wire/connections.ts";
import { SETTINGS } from "../wire/settings.ts";
import { readPart, rowsOf } from "./served.ts";
import * as sql from "./structure-sql.ts";

/** Those that change what the owner's SQL gives. */
const COPIED_SETTINGS = ["TimeZone", "DateStyle", "default_text_search_config"];
const CUSTOM_SETTING = /(?<=current_setting\s*\(\s*')\w+(\.\w+)+(?=')/gi;
/** Each can call a function that acts. Without these, an index or a generated column can only compute. */
const CODE = /^(CREATE (OR REPLACE FUNCTION|AGGREGATE|OPERATOR|CAST|(MATERIALIZED )?VIEW)|ALTER DOMAIN) /;

/**
 * With random reads free, the planner takes an index wherever it can, as it would on a large table, and the size of an
 * index does not sway it. The last three keep the order of rows the same from one call to the next.
 */
const PLANNER = {
  random_page_cost: "0",
  cpu_index_tuple_cost: "0",
  jit: "off",
  max_parallel_workers_per_gather: "0",
  synchronize_seqscans: "off",
};

export interface Definition {
  readonly label: string;
  /** Null for what could reach outside the database. */
  readonly sql: string | null;
}

/** What it takes to build an empty database like the served one. */
export interface Structure {
  /** For CREATE DATABASE, best first. */
  readonly locales: readonly string[];
  /** For every session on a twin. */
  readonly settings: Readonly<Record<string, string>>;
  /** Schemas and extensions. */
  readonly groundwork: readonly Definition[];
  readonly beforeRows: readonly Definition[];
  readonly afterRows: readonly Definition[];
  /** Whether building or reading it may run what one of the served database's roles wrote. */
  readonly hasCode: boolean;
  /** By oid. `storage` ends a CREATE TABLE. */
  readonly relations: ReadonlyMap<string, { readonly isFromExtension: boolean; readonly storage: string }>;
  /** The definitions of the owner's functions, by bare name. */
  readonly functionBodies: ReadonlyMap<string, readonly string[]>;
  readonly listedFunctions: readonly Omit<ListedFunction, "reads">[];
}

export function readStructure(served: Transaction, { catalog, disclosure, listed }: RoleAccess): Promise<Structure> {
  const read = async (query: string, values?: string[]): Promise<string[][]> =>
    (await rowsOf(served, query, values)) as string[][];
  const definitions = async (queries: readonly string[]): Promise<Definition[]> => {
    const found: Definition[] = [];
    for (const query of queries) for (const [label = "", sql = null] of await read(query)) found.push({ label, sql });
    return found;
  };
  return readPart(served, "the database's structure", async () => {
    const beforeRows = await definitions(sql.BEFORE_ROWS);
    const afterRows = await definitions(sql.AFTER_ROWS);
    const code = [...beforeRows, ...disclosure.tables.items.flatMap(ownerSqlOf)];
    const names = [...COPIED_SETTINGS, ...code.flatMap((each) => each.sql?.match(CUSTOM_SETTING) ?? [])];
    const search_path = ["pg_catalog", ...catalog.path.schemas.map(quoteName)].join();
    const copied = Object.fromEntries(await read(sql.SETTING_VALUES, [JSON.stringify(names)]));
    const relations = (await read(sql.RELATIONS)).map(
      ([oid = "", isFromExtension, storage = ""]) =>
        [oid, { isFromExtension: isFromExtension === "t", storage }] as const,
    );
    const bodies = listsBy(await read(sql.FUNCTION_BODIES), ([name = ""]) => name);
    const oids = [...listed].flatMap((name) => catalog.functions.get(name) ?? []).map(({ oid }) => oid);
    const listedFunctions = (await read(sql.SIGNATURES, [`{${oids}}`])).map(
      ([signature = "", sqlName = "", types = "", required]) => ({
        signature,
        sqlName,
        argumentTypes: JSON.parse(types),
        required: Number(required),
      }),
    );
    return {
      listedFunctions,
      locales: (await read(sql.LOCALE)).flat(),
      settings: { ...SETTINGS, ...copied, ...PLANNER, search_path, lc_monetary: "C" },
      groundwork: await definitions(sql.GROUNDWORK),
      beforeRows,
      afterRows,
      hasCode: [...beforeRows, ...afterRows].some((each) => CODE.test(each.sql ?? "")),
      relations: new Map(relations),
      functionBodies: new Map([...bodies].map(([name, rows]) => [name, rows.map(([, body = ""]) => body)])),
    };
  });
}
