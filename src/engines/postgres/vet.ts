import type { DisclosedTable, Disclosure } from "../../disclosure/disclosure.ts";
import { ConfigError } from "../../errors.ts";
import { ignoresValue } from "../../policy/mask.ts";
import { didYouMean } from "../../policy/nearest-name.ts";
import type { ErrorAt, PolicyPath } from "../../policy/policy-text.ts";
import { permittedFunction } from "./guard/check-tree.ts";
import { ownerExpression } from "./guard/owner-sql.ts";
import { policyName } from "./names.ts";
import type { Catalog } from "./schema/catalog.ts";
import { type Step, StepFailed } from "./wire/client.ts";
import type { Transaction } from "./wire/connections.ts";

/** Throws for a rule that PostgreSQL cannot keep, as far as the catalog tells. */
export function vetRules(disclosure: Disclosure, catalog: Catalog, errorAt: ErrorAt): void {
  for (const [at, name] of disclosure.functions.entries()) {
    if (permittedFunction(name, catalog)) continue;
    const names = catalog.functions.map((each) => policyName(each.schema, each.name));
    throw errorAt(["functions", at], `there is no user-defined function "${name}".${didYouMean(name, names)}`);
  }
  for (const table of disclosure.tables.items) {
    const path = ["tables", table.writtenAs];
    if (table.sealed) throw errorAt([...path, "sealed"], "is for SQLite only. Remove it.");
    const { columns } = catalog.relationOf(table);
    const unreadable = table.columns.find(
      ({ name, mask }) => !(mask && ignoresValue(mask)) && columns.get(name)?.isReadable === false,
    );
    if (unreadable)
      throw errorAt(path, `the connected role may not read ${table.name}.${unreadable.name}. Grant it, or hide it.`);
    const loophole = wayRoundRelatives(table, disclosure, catalog);
    if (loophole) throw errorAt(path, loophole);
  }
}

/** A partition or heir holds rows of its parent, so it may not show more of them than the parent does. */
function wayRoundRelatives(table: DisclosedTable, disclosure: Disclosure, catalog: Catalog): string | undefined {
  const { lineage } = catalog;
  const { oid } = catalog.relationOf(table);
  const isDenied = (name: string): boolean => disclosure.restricted.find(name)?.name === name;
  const denied = catalog.relationsOf(lineage.withDescendants(oid)).find((each) => isDenied(each.policyName));
  if (denied && table.rows === undefined) {
    return `holds the rows of the denied table ${denied.policyName}. Leave them out with \`rows\`.`;
  }
  for (const { policyName: name } of catalog.relationsOf(lineage.withAncestors([oid])).slice(1)) {
    if (isDenied(name)) return `its rows are rows of the denied table ${name}. Remove one of the two rules.`;
    const parent = disclosure.tables.find(name);
    if (parent?.name !== name) continue;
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

/** Has the server compile each row filter and computed column, alone, so that none of its names is left open. */
export async function vetOwnersSql(
  transaction: Transaction,
  disclosure: Disclosure,
  catalog: Catalog,
  errorAt: ErrorAt,
): Promise<void> {
  const steps = new Map<Step | undefined, PolicyPath>();
  for (const table of disclosure.tables.items) {
    const relation = catalog.relationOf(table);
    const computed = table.columns.map(({ name, computed }) => ({ key: ["computed", name], written: computed }));
    for (const { key, written } of [{ key: ["rows"], written: table.rows }, ...computed]) {
      if (written === undefined) continue;
      const [path, isFilter] = [["tables", table.writtenAs, ...key], key[0] === "rows"];
      let count = 0;
      const bind = (variable: string): string => {
        if (isFilter) return `$${++count}`;
        throw new Error(`:${variable} cannot be used. Variables are for \`rows\` only`);
      };
      try {
        const { sql } = ownerExpression(written, relation, catalog, bind);
        // In WHERE, so that an aggregate, window or set-returning function, which would mix rows, is an error.
        const text = `SELECT FROM ${relation.sqlName} WHERE ${sql}${isFilter ? "" : " IS NULL"}`;
        steps.set({ kind: "parse", text }, path);
      } catch (error) {
        throw error instanceof ConfigError ? errorAt(path, error.message) : error;
      }
    }
  }
  try {
    await transaction.finish([...steps.keys()] as Step[]);
  } catch (error) {
    const path = error instanceof StepFailed && steps.get(error.step);
    if (!path) throw error;
    const hint = error.cause.code === "42P18" ? "Give the variable a type, as in :name::text." : error.cause.hint;
    throw errorAt(path, `${error.message}. ${hint ?? ""}`.trim());
  }
}
