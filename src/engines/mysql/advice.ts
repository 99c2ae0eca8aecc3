import { type Disclosure, ownerSqlOf, readsValue, sourceOf } from "../../disclosure/disclosure.ts";
import { type Warning, warning, withoutRepeats } from "../../disclosure/warning.ts";
import { outlineOf } from "../../sql/outline.ts";
import { isWord, withDepth } from "../../sql/tokens.ts";
import type { Advice } from "../engine.ts";
import { firstFew } from "../server/first-few.ts";
import { ownerExpression } from "./guard/owner-sql.ts";
import { reasonToSort } from "./guard/row-order.ts";
import { isSameCteName, isSameTableName } from "./names.ts";
import type { Catalog } from "./schema/catalog.ts";
import type { Relation } from "./schema/relation.ts";
import { mayRead, type Names, namesIn } from "./schema/view-reads.ts";
import { quoteName, tokenize } from "./tokens.ts";
import type { Transaction } from "./wire/transaction.ts";

const NEW_USER = "private_db_mcp";
/** They show every table's structure, and no row. */
const TO_SEE_STRUCTURE = "REFERENCES, SHOW VIEW";
const HARMLESS = ["USAGE", "SELECT", "REFERENCES", "SHOW VIEW", "EXECUTE"];

interface Needs {
  readonly columns: Map<Relation, Set<string>>;
  /** On stored functions, and on tables of other databases. Each follows GRANT. */
  readonly others: Set<string>;
}

/** Compares the connected account's rights with what the policy needs, and adds any other warning for the owner. */
export async function advise(
  transaction: Transaction,
  disclosures: readonly Disclosure[],
  catalog: Catalog,
): Promise<Advice[]> {
  const [[current, ...logs] = []] = await transaction.rows("SELECT CURRENT_USER(), @@general_log, @@slow_query_log");
  const [, user = "", host = ""] = /^(.*)@(.*)$/s.exec(current ?? "") ?? [];
  const accountOf = (name: string): string => `${quoteName(name)}@${quoteName(host)}`;
  // In a grant on a database, _ and % are wildcards, unless MySQL's partial_revokes is on.
  const [[, partialRevokes] = []] = await transaction.rows("SHOW VARIABLES LIKE 'partial_revokes'");
  const onlyThis = partialRevokes === "ON" ? catalog.database : catalog.database.replace(/[\\_%]/g, "\\$&");
  const structure = `${TO_SEE_STRUCTURE} ON ${quoteName(onlyThis)}.*`;
  const advice: Advice[] = [
    ...withoutRepeats(disclosures.flatMap((disclosure) => sortedTables(disclosure, catalog))),
    ...["general", "slow"].flatMap((log, at) => (Number(logs[at]) ? logWarning(log) : [])),
  ];

  const needs = needsOf(disclosures, catalog);
  const partlySeen = [...needs.columns.keys()].filter(({ isPartlySeen }) => isPartlySeen).map(({ name }) => name);
  if (partlySeen.length > 0) {
    const text =
      `The account ${current} sees only a part of the structure of ${firstFew(partlySeen)}. That makes queries ` +
      "slower, and can hide keys and views. These rights let it read no more rows:";
    advice.push({ kind: "upkeep", about: partlySeen, text, sql: [`GRANT ${structure} TO ${accountOf(user)};`] });
  }

  const powers = new Set((await transaction.rows("SHOW GRANTS")).flatMap(([grant]) => powersIn(grant ?? "")));
  const surplus = [...catalog.byName.values()].flatMap((relation) => {
    const needed = needs.columns.get(relation);
    const readable = [...relation.columns.values()].filter(({ name, isReadable }) => isReadable && !needed?.has(name));
    if (readable.length === 0) return [];
    return needed ? readable.map(({ name }) => `${relation.name}.${name}`) : relation.name;
  });
  const excess = [
    powers.size > 0 && `has ${firstFew([...powers].sort((one, other) => rankOf(one) - rankOf(other)))}`,
    surplus.length > 0 && `can read ${firstFew(surplus)}`,
  ].filter(Boolean);
  if (excess.length === 0) return advice;

  const text =
    `The account ${current} has more rights than the policy needs: it ${excess.join("; it ")}. ` +
    "The policy holds all the same, but an account with only these rights is a second lock:";
  const account = accountOf(user === NEW_USER ? `${NEW_USER}_2` : NEW_USER);
  const selects = [...needs.columns].map(
    ([{ sqlName }, names]) => `SELECT (${[...names].map(quoteName).join(", ")}) ON ${sqlName}`,
  );
  const sql = [
    `CREATE USER ${account} ACCOUNT LOCK; -- then: ALTER USER ${account} IDENTIFIED BY '…' ACCOUNT UNLOCK;`,
    ...[structure, ...selects, ...needs.others].map((grant) => `GRANT ${grant} TO ${account};`),
  ];
  return [...advice, { kind: "excess rights", about: [], text, sql }];
}

/** What one line of SHOW GRANTS gives beyond reading. The rest of the line may hold a password's hash. */
function powersIn(grant: string): string[] {
  const tokens = withDepth(tokenize(grant)).filter(({ depth, text }) => depth === 0 && !/^[()]$/.test(text));
  const on = tokens.findIndex((token) => isWord(token, "on"));
  // A new account would have what all have.
  if (on === -1 || !isWord(tokens[0], "grant") || isWord(tokens.at(-1), "public")) return [];
  const rights = tokens
    .slice(1, on)
    .map(({ text }) => text)
    .join(" ")
    .split(" , ");
  return [
    ...rights.filter((right) => !HARMLESS.includes(right)),
    ...(rights.includes("SELECT") && tokens[on + 1]?.text === "*" ? ["SELECT on every database"] : []),
    ...(grant.endsWith(" WITH GRANT OPTION") ? ["GRANT OPTION"] : []),
  ];
}

/** Of a long list, the owner should see the worst. */
function rankOf(power: string): number {
  return /^(ALL PRIVILEGES|SUPER|FILE|GRANT OPTION)$/.test(power) ? 0 : 1;
}

function needsOf(disclosures: readonly Disclosure[], catalog: Catalog): Needs {
  const { server, database } = catalog;
  const needs: Needs = { columns: new Map(), others: new Set() };
  const need = (relation: Relation, isNeeded: (name: string) => boolean, showsAllBeneath = false): void => {
    const known = needs.columns.get(relation);
    needs.columns.set(
      relation,
      new Set([...relation.columns.keys()].filter((name) => isNeeded(name) || known?.has(name))),
    );
    const { view } = relation;
    if (!view) return;
    // MariaDB does not even list a view's columns to an account that may not call its functions.
    if (view.runsAsCaller || server.product === "MariaDB") needFunctions(view.names);
    for (const beneath of view.beneath.map((name) => catalog.relationOf({ name }))) {
      // The server shows a view's definition only to an account that may read one of its columns.
      if (view.runsAsCaller || (showsAllBeneath && beneath.view))
        need(beneath, (name) => mayRead(view.names, name), showsAllBeneath);
    }
  };
  const needFunctions = (names: Names): void => {
    for (const name of catalog.routines)
      if (names.has(name)) needs.others.add(`EXECUTE ON FUNCTION ${quoteName(database)}.${quoteName(name)}`);
  };

  for (const disclosure of disclosures) {
    for (const table of disclosure.tables.items.map(sourceOf)) {
      const own = catalog.relationOf(table);
      const read = table.columns.filter(readsValue).map(({ name }) => name);
      need(own, (name) => read.includes(name), reasonToSort(table, disclosure, catalog) === undefined);
      for (const written of ownerSqlOf(table)) {
        const { sql, relations } = ownerExpression(written.sql, own, catalog);
        const tokens = tokenize(`SELECT ${sql}`);
        const names = namesIn(tokens);
        for (const relation of relations) need(relation, (name) => mayRead(names, name));
        needFunctions(names);
        for (const { parts } of outlineOf(tokens, (one, other) => isSameCteName(server, one, other)).tables)
          if (!isSameTableName(server, parts[0] ?? "", database))
            needs.others.add(`SELECT ON ${parts.map(quoteName).join(".")}`);
      }
    }
  }
  // Even count(*) takes the right to read one column.
  for (const [{ columns, indexes }, names] of needs.columns) {
    const readable = [...columns.values()].filter(({ isReadable }) => isReadable).map(({ name }) => name);
    const key = indexes.find(({ name }) => name === "PRIMARY")?.columns[0];
    if (names.size === 0) names.add(readable.find((name) => name === key) ?? readable[0] ?? "");
  }
  return needs;
}

function sortedTables(disclosure: Disclosure, catalog: Catalog): Warning[] {
  // The owner has asked for the others to be sorted.
  const unasked = disclosure.tables.items.filter(
    ({ summary, sealed, rows }) => !summary && !sealed && rows === undefined,
  );
  return unasked.flatMap((table) => {
    const reason = reasonToSort(table, disclosure, catalog);
    return reason
      ? warning("upkeep", table.name, `${table.name} ${reason}, so each query sorts its rows by what is disclosed.`)
      : [];
  });
}

function logWarning(log: string): Warning {
  return warning(
    "upkeep",
    [],
    `The server's ${log} query log is on. It keeps the text of queries, with their parameters and the values of the ` +
      "policy's variables, but not the pseudonym key.",
  );
}
