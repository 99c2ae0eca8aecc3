import fc from "fast-check";
import { expect, test } from "vitest";
import { query } from "../../src/gateway/operations/query.ts";
import { writePolicy } from "../support/files.ts";
import { allPublic, openSqlite } from "../support/gateway.ts";
import {
  DATABASE,
  firstWishes,
  masksOf,
  narrowingWishes,
  ROW_TAG,
  RoleWriter,
  TABLE_NAMES,
} from "./narrowing-roles.ts";

/** For each table that the role can read: its `masked` columns, and its `rows` by their tags. */
async function seenBy(call, role) {
  const tables = new Map();
  for (const table of TABLE_NAMES) {
    const { data, error } = await call(query({ query: `SELECT * FROM ${table}` }), { role });
    if (error) {
      expect(error.hint).toContain("Available tables");
      continue;
    }
    const rows = data.rows.map((row) => Object.fromEntries(data.columns.map((column, at) => [column, row[at]])));
    tables.set(table, { masked: data.masked_columns, rows: new Map(rows.map((row) => [row[ROW_TAG], row])) });
  }
  return tables;
}

/** Returns words for the ways in which the child sees less. */
function expectNoMore(child, parent) {
  const losses = new Set(child.size < parent.size ? ["tables"] : []);
  for (const [table, { rows }] of child) {
    expect([...parent.keys()]).toContain(table);
    const parentRows = parent.get(table).rows;
    expect(
      [...rows.keys()].filter((tag) => !parentRows.has(tag)),
      `rows of ${table}`,
    ).toEqual([]);
    if (rows.size > 0 && rows.size < parentRows.size) losses.add("rows");
    for (const [tag, row] of rows) {
      for (const [column, cell] of Object.entries(row)) {
        const inherited = parentRows.get(tag)[column];
        if (cell === inherited) continue;
        expect(masksOf(inherited), `${table}.${column} in row ${tag}`).toContain(cell);
        losses.add("cells");
      }
    }
  }
  return losses;
}

test("a role that only adds masks and filters, or drops tables, never sees more than the role that it extends", async () => {
  const { gateway, policyFile, call } = await openSqlite(DATABASE, allPublic("teams"), { audit: "off" });
  const serve = async (policy, role) => {
    writePolicy(policy, policyFile);
    await gateway.owner.views();
    return seenBy(call, role);
  };
  const counts = { tables: 0, rows: 0, cells: 0, via: 0 };
  const property = fc.asyncProperty(firstWishes, narrowingWishes, narrowingWishes, async (first, ...later) => {
    const writer = new RoleWriter();
    const policy = writer.first(first);
    let parent = await serve(policy, undefined);
    for (const [at, wishes] of later.entries()) {
      const rules = writer.narrowing(
        wishes,
        (table, column) => !parent.get(table).masked.includes(`${table}.${column}`),
      );
      policy.roles = { ...policy.roles, [`role${at}`]: { extends: at === 0 ? "base" : `role${at - 1}`, ...rules } };
      const child = await serve(policy, `role${at}`);
      for (const loss of expectNoMore(child, parent)) counts[loss]++;
      if (Object.values(rules.tables).some((rule) => rule?.rows?.via)) counts.via++;
      parent = child;
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
  // Roles that saw nothing, or all that their parents see, would pass too.
  for (const [what, count] of Object.entries(counts)) expect(count, what).toBeGreaterThan(8);
});
