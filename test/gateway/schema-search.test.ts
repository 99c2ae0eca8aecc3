import { describe, expect, test } from "vitest";
import { inspectSchema } from "../../src/gateway/operations/schema.ts";
import { writePolicy } from "../support/files.ts";
import { allPublic, openSqlite } from "../support/gateway.ts";

/** Each table is its columns, or its columns and its rules. */
async function serve(tables, more = {}) {
  const entries = Object.entries(tables).map(([name, table]) => [name, ...[table].flat()]);
  const sql = entries.map(([name, columns]) => `CREATE TABLE "${name}" (${columns});`).join("");
  const rules = entries.map(([name, , rule]) => [name, { ...allPublic(name).tables[name], ...rule }]);
  const policy = { tables: Object.fromEntries(rules), ...more };
  return { ...(await openSqlite(sql, policy)), policy };
}

const namesIn = ({ tables, text }) => tables?.map(({ name }) => name) ?? text.match(/(?<=^"?)\w+/gm) ?? [];

describe.each(["full", "compact"])("in the %s format, a search", (format) => {
  const found = async (served, search, tables) =>
    namesIn((await served.call(inspectSchema({ format, search, tables }))).data);

  test("puts the best match first", async () => {
    const best = {
      user: "id",
      users: "id",
      GroupUsers: "id",
      user_emails: "id",
      usernames: "id",
      superuser: "id",
      f: "user",
      e: "user_id",
      d: "username",
      c: "abuser",
      b: ["id", { description: "One for each User." }],
      a: ["id", { descriptions: { id: "Of a user." } }],
    };
    const served = await serve({ ...best, other: "id" });
    expect(await found(served, "USER")).toEqual(Object.keys(best));
    expect(await found(served, "user", ["a", "other", "users"])).toEqual(["users", "a"]);
  });

  test("for table.column puts that table before those that reference it", async () => {
    expect(await found(await serve({ user_visits: "id, user_id", users: "id" }), "users.id")).toEqual([
      "users",
      "user_visits",
    ]);
  });

  test("takes a singular for its plural, and the reverse", async () => {
    const singulars = ["category", "address", "status", "box", "batch", "movie", "case", "person", "day"];
    const plurals = ["categories", "addresses", "statuses", "boxes", "batches", "movies", "cases", "people", "days"];
    for (const [stored, asked] of [
      [singulars, plurals],
      [plurals, singulars],
    ]) {
      const served = await serve(
        Object.fromEntries([...stored, ...asked.map((name) => `a_${name}`)].map((name) => [name, "id"])),
      );
      for (const [at, word] of asked.entries()) expect(await found(served, word)).toEqual([stored[at], `a_${word}`]);
    }
  });

  test("takes several words, and finds any text that is there", async () => {
    const served = await serve({
      orders: "id, item_count",
      items: "id",
      order_items: "id",
      profiles: ["id", { description: "Scores in % (rounded)" }],
    });
    expect(await found(served, "order item")).toEqual(["order_items", "orders", "items"]);
    expect(await found(served, "items of orders")).toEqual(["order_items", "orders", "items"]);
    expect((await found(served, "orders.item_count"))[0]).toBe("orders");
    for (const text of ["%", "n % (r", "of", "("]) expect(await found(served, text)).toEqual(["profiles"]);
    const { data } = await served.call(inspectSchema({ format, search: "nothing" }));
    expect([namesIn(data), data.notes]).toEqual([[], ["No table or column matches the search."]]);
  });

  test("keeps its order from page to page, and refuses a cursor once a description has changed that", async () => {
    const names = Array.from({ length: 120 }, (_, at) => `${["log_", "logs", "blog"][at % 3]}${100 + at}`);
    const tables = { ...Object.fromEntries(names.map((name) => [name, "id"])), z: "id" };
    const served = await serve(tables, { limits: { max_response_bytes: 1000 } });
    const pages = [(await served.call(inspectSchema({ format, search: "log" }))).data];
    while (pages.at(-1).next_cursor)
      pages.push((await served.call(inspectSchema({ cursor: pages.at(-1).next_cursor }))).data);
    expect(pages.length).toBeGreaterThan(1);
    expect(pages.flatMap(namesIn)).toEqual([0, 1, 2].flatMap((kind) => names.filter((_, at) => at % 3 === kind)));

    writePolicy(
      { ...served.policy, tables: { ...served.policy.tables, z: { public_columns: "all", description: "A log." } } },
      served.policyFile,
    );
    expect((await served.call(inspectSchema({ cursor: pages[0].next_cursor }))).error?.code).toBe("INVALID_INPUT");
  });
});
