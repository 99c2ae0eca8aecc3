import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { query } from "../../../src/gateway/operations/query.ts";
import { run } from "../../support/command.ts";
import { writeSqlite } from "../../support/files.ts";
import { open } from "../../support/gateway.ts";
import { describePostgres, writePostgres } from "../../support/postgres.ts";
import { DATABASE, rolePair } from "./edited-roles.ts";

const isPseudonym = (cell) => /^[0-9a-f]{16}$/.test(cell);
const folded = (column) => `lower(trim(CAST(${column} AS TEXT)))`;

/** What a role's queries get from the server. Nothing here asks the policy, or the code behind `diff`. */
async function seenBy(call, role) {
  const read = async (sql) => {
    const { data, error } = await call(query({ query: sql, row_limit: 1000 }), { role, variables: { me: "1" } });
    if (error) expect(error.hint).toContain("Available tables");
    return (data?.rows ?? []).map((row) => Object.fromEntries(data.columns.map((column, at) => [column, row[at]])));
  };
  const [a, b] = [folded("p.contact"), folded("n.contact")];
  return {
    people: await read("SELECT * FROM people"),
    notes: await read("SELECT * FROM notes"),
    totals: await read("SELECT * FROM totals"),
    links: await read(`SELECT p.id * 100 + n.id AS pair, ${a} AS cell FROM people p JOIN notes n ON ${a} = ${b}
      WHERE ${a} NOT LIKE '%*%' AND ${a} <> '0'`),
  };
}

/** The ways in which `now` holds something that cannot be worked out from `old`. */
function newsIn(now, old) {
  const news = new Set();
  for (const table of ["people", "notes"]) {
    const before = new Map(old[table].map((row) => [row.id, row]));
    if (now[table].some(({ id }) => !before.has(id))) news.add(`rows of ${table}`);
    const kept = now[table].filter(({ id }) => before.has(id));
    for (const column of Object.keys(kept[0] ?? {})) {
      // Two rows that looked the same, and no longer do.
      const madeOf = new Map();
      for (const row of kept) {
        const [was, is] = [before.get(row.id)[column], row[column]].map((cell) => JSON.stringify(cell ?? null));
        const isOpaque = isPseudonym(before.get(row.id)[column]);
        const [from, to] = isOpaque ? ["a pseudonym", is === was ? "the same" : is] : [was, is];
        if ((madeOf.get(from) ?? to) !== to) news.add(`cells of ${table}`);
        madeOf.set(from, to);
      }
    }
  }
  const isKnown = (row) =>
    old.totals.some((each) => Object.keys(row).every((key) => [null, each[key]].includes(row[key])));
  if (!now.totals.every(isKnown)) news.add("figures of totals");
  const linked = new Set(old.links.map(({ pair }) => pair));
  if (news.size === 0 && now.links.some(({ pair, cell }) => isPseudonym(cell) && !linked.has(pair))) news.add("links");
  return news;
}

async function holdsOn(db, pairs) {
  const sides = [];
  for (const side of [0, 1]) {
    const roles = Object.fromEntries(pairs.map((pair, at) => [`r${at}`, pair[side]]));
    const limits = { max_rows: 1000, max_response_bytes: 1_000_000 };
    const { call, policyFile } = await open(db, { roles, limits }, { audit: "off" });
    const seen = [];
    for (const role of Object.keys(roles)) seen.push(await seenBy(call, role));
    sides.push({ policyFile, seen, flags: ["--db", db, "--policy", policyFile, "--json"] });
  }

  const counts = { rows: 0, cells: 0, figures: 0, links: 0, narrowed: 0 };
  for (const [old, now] of [sides, sides.toReversed()]) {
    const { gains } = JSON.parse((await run(["diff", old.policyFile, ...now.flags])).stdout);
    for (const [at, pair] of pairs.entries()) {
      const news = newsIn(now.seen[at], old.seen[at]);
      const own = gains.filter(({ role }) => role === `r${at}`);
      for (const each of news) {
        const [kind, table] = each.split(" of ");
        const isNamed = own.some((gain) => table === undefined || gain.table === table);
        expect(isNamed, `${each} between ${JSON.stringify(pair)}`).toBe(true);
        counts[kind]++;
      }
      if (own.length === 0 && newsIn(old.seen[at], now.seen[at]).size > 0) counts.narrowed++;
    }
    writeFileSync(`${old.policyFile}.json`, (await run(["check", ...old.flags])).stdout);
    expect(JSON.parse((await run(["diff", `${old.policyFile}.json`, ...now.flags])).stdout).gains).toEqual(gains);
  }
  // Queries that saw nothing new would pass too, and so would a diff that calls every change a gain.
  for (const [what, count] of Object.entries(counts)) expect(count, what).toBeGreaterThan(what === "links" ? 0 : 10);
}

const TITLE = "whenever a query sees something under one policy and not under another, diff calls it a gain";

test(TITLE, () => holdsOn(writeSqlite(DATABASE), fc.sample(rolePair, { seed: 1, numRuns: 400 })), 240_000);

describePostgres("on PostgreSQL", () => {
  test(
    TITLE,
    async () => holdsOn(await writePostgres(DATABASE), fc.sample(rolePair, { seed: 2, numRuns: 150 })),
    240_000,
  );
});
