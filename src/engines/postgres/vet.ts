import {
  type DisclosedTable,
  type Disclosure,
  type OwnerSql,
  readsValue,
  type Summary,
  sourceOf,
} from "../../disclosure/disclosure.ts";
import type { ForeignKey } from "../../disclosure/source-schema.ts";
import { conditionsLacking } from "../../disclosure/summary-reads.ts";
import { ConfigError, type ErrorAt } from "../../errors.ts";
import { parentsFirst, sqlToVet } from "../../guard/sql-to-vet.ts";
import { ignoresValue } from "../../masks/mask.ts";
import { didYouMean } from "../../nearest-name.ts";
import { listedFunction } from "./guard/access.ts";
import { checkMeaning } from "./guard/owner-meaning.ts";
import { ownerExpression } from "./guard/owner-sql.ts";
import { summaryFault } from "./guard/summary.ts";
import type { Catalog } from "./schema/catalog.ts";
import { UNSAFE_EXTENSIONS } from "./schema/extensions.ts";
import { DATES, FLOATS, INTEGERS, scalarOf, TEXTS } from "./schema/types.ts";
import { type Field, type Step, StepFailed } from "./wire/client.ts";
import { LOCK_NOT_AVAILABLE, type Transaction } from "./wire/connections.ts";

/** Throws for a rule that PostgreSQL cannot keep, as far as the catalog tells. */
export function vetAgainstCatalog(disclosure: Disclosure, catalog: Catalog, errorAt: ErrorAt): void {
  for (const [at, name] of disclosure.functions.entries()) {
    if (listedFunction(name, catalog)) continue;
    const names = catalog.functions.keys();
    throw errorAt(["functions", at], `there is no user-defined function "${name}".${didYouMean(name, names)}`);
  }
  for (const [at, name] of disclosure.extensions.entries()) {
    const fault = extensionFault(name, catalog);
    if (fault) throw errorAt(["extensions", at], fault);
  }
  for (const disclosed of disclosure.tables.items) {
    const table = sourceOf(disclosed);
    const { path } = table;
    const { columns } = catalog.relationOf(table);
    const unreadable = table.columns.filter(readsValue).find(({ name }) => columns.get(name)?.isReadable === false);
    if (unreadable)
      throw errorAt(path, `the connected role may not read ${table.name}.${unreadable.name}. Grant it, or hide it.`);
    const loophole = disclosed.summary
      ? wayRoundParentFilter(disclosed.summary, catalog)
      : wayRoundRelatives(table, disclosure, catalog);
    if (loophole) throw errorAt(path, loophole);
  }
  for (const table of parentsFirst(disclosure.tables.items, disclosure)) {
    for (const filter of table.filters) {
      const fault = filter.kind === "via" && unevenTypes(table, filter.key, catalog);
      if (fault) throw errorAt(filter.path, fault);
    }
  }
}

/** Call after `compileOwnerSql`, which finds the types of computed columns. */
export function vetSummaries({ tables }: Disclosure, catalog: Catalog, errorAt: ErrorAt): void {
  for (const { summary } of tables.items) {
    const fault = summary && summaryFault(summary, catalog);
    if (fault) throw errorAt(fault.path, fault.cause);
  }
}

/** Within each, any two values compare exactly, and without an error. */
const COMPARABLE = [[...INTEGERS, "numeric"], [...TEXTS, "citext"], DATES, FLOATS];

/** A cast between the two ends of a key could round, or fail on a hidden row. */
function unevenTypes(
  table: DisclosedTable,
  { referencedTable, pairs }: ForeignKey,
  catalog: Catalog,
): string | undefined {
  for (const { column, referencedColumn } of pairs) {
    const from = catalog.relationOf(table).columns.get(column);
    const to = catalog.byName.get(referencedTable)?.columns.get(referencedColumn);
    // A temporal key asks that the parent's range contain the child's.
    if (/^[rm]$/.test(to?.type.baseRow?.kind ?? ""))
      return `${column} leads to a range, which \`via\` cannot follow. Write a condition.`;
    if (!from || !to || (from.type.baseRow === to.type.baseRow && from.type.isArray === to.type.isArray)) continue;
    if (COMPARABLE.some((types) => types.includes(scalarOf(from.type)) && types.includes(scalarOf(to.type)))) continue;
    return (
      `${column} is ${from.typeName} and ${referencedTable}.${referencedColumn} is ${to.typeName}, which cannot be ` +
      "compared exactly. Write a condition with a cast that cannot fail."
    );
  }
  return undefined;
}

function extensionFault(name: string, { extensions }: Catalog): string | undefined {
  if (!extensions.names.includes(name)) {
    return `the database has no extension "${name}". It has: ${extensions.names.join(", ")}.`;
  }
  if (!UNSAFE_EXTENSIONS.includes(name)) return undefined;
  return `some of ${name}'s immutable functions can read any table or file. List those that you need under \`functions\`.`;
}

/** A partition or heir holds rows of its parent, so it may not show more of them than the parent does. */
function wayRoundRelatives(table: DisclosedTable, disclosure: Disclosure, catalog: Catalog): string | undefined {
  const { tables, restricted } = disclosure;
  const { lineage } = catalog;
  const { oid } = catalog.relationOf(table);
  const denied = catalog.relationsOf(lineage.withDescendants(oid)).find((each) => restricted.get(each.policyName));
  if (denied && table.rows === undefined) {
    return `holds the rows of the denied table ${denied.policyName}. Leave them out with \`rows\`.`;
  }
  for (const { policyName: name } of catalog.relationsOf(lineage.withAncestors([oid])).slice(1)) {
    if (restricted.get(name)) return `its rows are rows of the denied table ${name}. Remove one of the two rules.`;
    const parent = tables.get(name);
    if (!parent) continue;
    const mend = `Repeat that rule here, or leave this table out: its rows are read through ${name}.`;
    if (parent.rows !== undefined && parent.rows !== table.rows)
      return `is a way round the row filter of ${name}. ${mend}`;
    const shown = parent.columns.find(({ name: column, mask }) => {
      const own = table.columns.find((each) => each.name === column)?.mask;
      return mask && !(own && ignoresValue(own)) && JSON.stringify(own) !== JSON.stringify(mask);
    });
    if (shown) return `is a way round the mask on ${name}.${shown.name}. ${mend}`;
  }
  return undefined;
}

/** A summary of a partition or heir counts rows of its parent, so the parent's filter must hold for it too. */
function wayRoundParentFilter({ input, related }: Summary, catalog: Catalog): string | undefined {
  const ancestors = catalog.lineage.withAncestors([catalog.relationOf(input).oid]);
  const { name } =
    related.find(
      (table) => ancestors.has(catalog.relationOf(table).oid) && conditionsLacking(input, table).length > 0,
    ) ?? {};
  return name && `is a way round the row filter of ${name}. Repeat that filter here, or sum up ${name}.`;
}

/**
 * Has the server compile each row filter and computed column of `tables`. Returns the first table that another session
 * has locked, if there is one. The tables before it have passed.
 */
export async function compileOwnerSql(
  transaction: Transaction,
  tables: readonly DisclosedTable[],
  catalog: Catalog,
  errorAt: ErrorAt,
): Promise<DisclosedTable | undefined> {
  const steps = new Map<Step | undefined, OwnerSql>(
    tables.flatMap(sqlToVet).map((ownerSql) => {
      try {
        return [compileStep(ownerSql, catalog), ownerSql];
      } catch (error) {
        throw error instanceof ConfigError ? errorAt(ownerSql.path, error.message) : error;
      }
    }),
  );
  try {
    await transaction.finish([...catalog.path.enter, ...steps.keys()] as Step[]);
    return undefined;
  } catch (error) {
    const failed = error instanceof StepFailed && steps.get(error.step);
    if (!failed) throw error;
    if (error.cause.code === LOCK_NOT_AVAILABLE) return failed.table;
    const hint = error.cause.code === "42P18" ? "Give the variable a type, as in :name::text." : error.cause.hint;
    throw errorAt(failed.path, `${error.message}. ${failed.advice ?? hint ?? ""}`.trim());
  }
}

function compileStep({ table, column, sql }: OwnerSql, catalog: Catalog): Step {
  const relation = catalog.relationOf(table);
  let count = 0;
  const expression = ownerExpression(sql, relation, catalog, () => `$${++count}`);
  checkMeaning(expression, catalog);
  // In WHERE, so that an aggregate, window or set-returning function, which would mix rows, is an error.
  const from = `FROM ${relation.sqlName} WHERE ${expression.sql}`;
  if (!column) return { kind: "parse", text: `SELECT ${from}` };
  const onFields = ([field]: Field[]): void => {
    if (field) catalog.computedTypes.set(column, catalog.typeOf(field.dataTypeID));
  };
  return { kind: "parse", text: `SELECT ${expression.sql} ${from} IS NULL`, onFields };
}
