import { describe, expect, test } from "vitest";
import { keyLookups } from "../../../src/engines/mysql/compatibility/key-lookups.ts";
import { tokenize } from "../../../src/engines/mysql/tokens.ts";
import { resolveColumns } from "../../../src/engines/outlined/resolve-columns.ts";
import { outlineOf } from "../../../src/sql/outline.ts";
import { connectAsOwner, describeOnBoth } from "../../support/mysql.ts";

const table = (name, types, masked = []) => ({
  name,
  columns: Object.entries(types).map(([name, type]) => ({ name, type, mask: masked.includes(name) ? {} : undefined })),
});
const TABLES = {
  c: table("c", { id: "int", Name: "text", mail: "text", day: "date", born: "year", end: "int" }, ["mail"]),
  o: table("o", { id: "bigint unsigned", cid: "int", code: "binary(2)", é: "int" }),
  ...Object.fromEntries(
    ["p", "q", "r"].map((name) => [name, table(name, { k: "int", x: "int", [`${name}v`]: "int" })]),
  ),
};

function read(sql) {
  const tokens = tokenize(sql);
  const outline = outlineOf(tokens, (a, b) => a === b);
  return [tokens, outline, new Map(outline.tables.map((each) => [each, TABLES[each.parts.at(-1)]]))] as const;
}

describe("columns", () => {
  test.each([
    ["SELECT mail, (MAIL) AS Mail, c.* FROM c", ""],
    ["SELECT name mail FROM c ORDER BY mail DESC", "c.Name"],
    ["SELECT * FROM c ORDER BY 3", "c.mail"],
    ["SELECT mail FROM c GROUP BY 1 WITH ROLLUP", "c.mail"],
    ["SELECT * FROM o RIGHT JOIN c USING (ID)", "c.id o.id"],
    ["SELECT mail FROM c UNION ALL SELECT mail FROM c", ""],
    ["SELECT mail FROM c UNION ALL SELECT name FROM c ORDER BY mail", "c.Name c.mail"],
    ["SELECT mail FROM c EXCEPT SELECT 'a'", "c.mail"],
    ["WITH w (m) AS (SELECT mail FROM c) SELECT 1 FROM w", "c.mail"],
    ["SELECT 1 FROM (TABLE c) x WHERE x.mail > ''", "c.mail"],
    ["SELECT 1 FROM o WHERE EXISTS (SELECT * FROM c WHERE id = cid)", "c.id o.cid"],
    ["SELECT 1 FROM o WHERE 'a' IN (SELECT mail FROM c)", "c.mail"],
    [
      "SELECT 1 FROM c, LATERAL (SELECT length(mail)) x, JSON_TABLE(name, '$' COLUMNS (n INT PATH '$')) j",
      "c.Name c.mail",
    ],
    ["SELECT day(now()), EXTRACT(DAY FROM now()), now() + INTERVAL id DAY, CASE WHEN 1 THEN 2 END FROM c", "c.id"],
  ])("%s uses: %s", (sql, expected) => {
    const uses = resolveColumns(...read(sql)).uses.map(({ table, column }) => `${table.name}.${column.name}`);
    expect(uses.sort().join(" ")).toBe(expected);
  });

  test.each([
    ["SELECT count(*), 2 * 3 FROM c", [""]],
    ["SELECT `NAME`, E FROM c JOIN o USING (id)", ["id Name", "id é"]],
    ["SELECT x.* FROM p, q X", ["x", "k x qv"]],
    ["SELECT 1 FROM p NATURAL JOIN (TABLE q) y WHERE (SELECT 1 FROM r)", ["k x pv", "k x qv", ""]],
  ])("%s needs %j", (sql, expected) => {
    const [tokens, outline, tableOf] = read(sql);
    const { needed } = resolveColumns(tokens, outline, tableOf);
    expect(outline.tables.map((each) => [...needed.get(each)].map(({ name }) => name).join(" "))).toEqual(expected);
  });

  test("that double with each CTE are refused", () => {
    const ctes = Array.from({ length: 40 }, (_, at) => `w${at + 1} AS (SELECT w.*, w.* FROM w${at} w)`);
    expect(() => resolveColumns(...read(`WITH w0 AS (TABLE c), ${ctes} TABLE w40`))).toThrow(/columns in all/);
  });
});

function lookupsOf(sql) {
  return [...keyLookups(...read(sql).slice(1))]
    .flatMap(([{ alias, parts }, lookups]) =>
      lookups.map(({ column, operator, values }) => {
        const written = values.map(
          ({ kind, value }) => ({ number: value, text: `'${value}'`, hex: `x${value}` })[kind],
        );
        return `${alias ?? parts.at(-1)}.${column.name}${operator}${written}`;
      }),
    )
    .sort()
    .join(" ");
}

describe("look-ups", () => {
  test.each([
    ["(ID = -5) && 'it''s' >= c.name", "c.Name<='it's' c.id=-5"],
    ["id IN (1, +2) AND (name = 'a' OR (name IN ('b') AND id > 0))", "c.Name='a','b' c.id=1,2"],
    ["id BETWEEN 1 AND 2.5 AND day < DATE '2020-01-02'", "c.day<'2020-01-02' c.id<=2.5 c.id>=1"],
    ["day > now() - INTERVAL 1 DAY AND CASE WHEN 1 OR 2 THEN 3 END AND id = 5", "c.id=5"],
    ["end = 1 AND id = 5", "c.end=1 c.id=5"],
  ])("WHERE %s gives %s", (where, expected) => expect(lookupsOf(`SELECT 1 FROM c WHERE ${where}`)).toBe(expected));

  test.each([
    "mail = 'a'",
    ...["OR", "XOR", "||"].map((or) => `id = 5 AND 1 ${or} 1`),
    ...["NOT id = 5", "!id = 5", "NOT (id = 5)", "id NOT IN (5)", "id NOT BETWEEN 1 AND 2", "id = 5 IS NULL"],
    ...["id = 5 + 1", "id = 5 = 0", "id IN (5) = 0", "id IN (5, born)", "id IN (SELECT 5)", "id IN (5, 'a')"],
    ...["name = 'a' 'b'", "name = 'a' COLLATE utf8mb4_bin", "name = BINARY 'a'", "name = _latin1 'a'", "name = N'a'"],
    ...["name = DATE '2020-01-02'", "id = 0x41", "id = 0b1", "name BETWEEN 1 AND 'b'", "id = 1 OR born = 2"],
    "born BETWEEN 1 AND id = 5",
    "CASE WHEN 1 AND id = 5 AND 1 THEN 0 ELSE 1 END",
    "CASE WHEN end AND id = 5 AND 1 THEN 0 ELSE 1 END",
    "day + INTERVAL 1 AND id = 5 AND 1 DAY",
    "(SELECT 1 FROM o WHERE 1 AND c.id = 5) IS NULL",
    "(SELECT count(*) = 0 FROM o WHERE 1 AND c.id = 5)",
  ])("WHERE %s gives none", (where) => expect(lookupsOf(`SELECT 1 FROM c WHERE ${where}`)).toBe(""));

  test.each([
    ["o WHERE code IN (0x4142, x'4344')", "o.code=x4142,x4344"],
    ["c JOIN o ON cid = c.id WHERE c.id = 5", "c.id=5 o.cid=5"],
    ["c LEFT JOIN o ON cid = c.id WHERE c.id = '5'", "c.id='5' o.cid='5'"],
    ["c LEFT JOIN o USING (id) WHERE id > 5", "c.id>5 o.id>5"],
    ["c NATURAL JOIN o WHERE o.id = 5", "c.id=5 o.id=5"],
    ["c a, c b, o WHERE a.id = b.id AND cid = b.id AND a.id = 5", "a.id=5 b.id=5 o.cid=5"],
    ["c WHERE id = 5 AND NOT EXISTS (SELECT 1 FROM o WHERE cid = c.id)", "c.id=5 o.cid=5"],
    ["c WHERE NOT EXISTS (SELECT 1 FROM o WHERE cid = c.id AND cid = 5)", "o.cid=5"],
    ["c LEFT JOIN o ON cid = c.id AND c.id = 1 AND cid = 2", "o.cid=2"],
    ["c RIGHT JOIN o ON c.id = 1 AND cid = 2", "c.id=1"],
    ["c RIGHT JOIN o USING (id) WHERE id = 5", ""],
    ["(SELECT 5 id) x LEFT JOIN c USING (id) WHERE id = 5", ""],
    ["c JOIN o ON cid = born WHERE born = 5", "c.born=5"],
    ["c JOIN o ON cid = c.id WHERE c.id = 1e0", "c.id=1e0"],
    ["c a WHERE EXISTS (SELECT 1 FROM c A WHERE a.id = 5)", ""],
  ])("FROM %s gives %s", (from, expected) => expect(lookupsOf(`SELECT 1 FROM ${from}`)).toBe(expected));
});

/** Random joins and conditions over p, q and r, whose every reference has an alias. */
function randomQueries(count) {
  let seed = 1;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const pick = (list) => list[below(list.length)];
  let aliases = 0;

  function condition(names, depth = 0) {
    const column = () => (below(8) ? `${pick(names)}.${pick(["k", "k", "x"])}` : pick(["k", "x", "pv", "qv"]));
    const inner = () => condition(names, depth + 1);
    const simple = [
      () => `${column()} = ${column()}`,
      () => `${column()} = ${column()}`,
      () => `${column()} ${pick(["=", "=", "<", ">="])} ${below(3)}`,
      () => `${below(3)} ${pick(["=", ">", "<="])} ${column()}`,
      () => `${column()} ${pick(["IN (0, 2)", "BETWEEN 1 AND 2", "IS NULL", "= 1 IS NULL", "NOT BETWEEN 0 AND 1"])}`,
    ];
    const exists = () => {
      const from = joined(1 + below(2));
      return `${pick(["", "NOT "])}EXISTS (SELECT 1 FROM ${from.sql} WHERE ${condition([...from.names, ...names], 1)})`;
    };
    const compound = [
      ...["AND", "AND", "AND", "AND", "OR", "XOR"].map((word) => () => `${inner()} ${word} ${inner()}`),
      () => `${pick(["", "NOT "])}(${inner()})`,
      exists,
    ];
    return pick(depth < 2 && below(2) ? compound : simple)();
  }

  function joined(size) {
    if (size === 1) return { names: [`t${++aliases}`], sql: `${pick(["p", "q", "r"])} t${aliases}` };
    const leftSize = 1 + below(size - 1);
    const [left, right] = [joined(leftSize), joined(size - leftSize)];
    const names = [...left.names, ...right.names];
    const side = pick(["", "LEFT", "LEFT", "RIGHT"]);
    const other = right.names.length > 1 && below(2) ? `(${right.sql})` : right.sql;
    const on = () => `${side} JOIN ${other} ON ${condition(names, 1)}`;
    const forms = [on, on, on, () => `${side} JOIN ${other} USING (k)`, () => `NATURAL ${side} JOIN ${other}`];
    return { names, sql: `${left.sql} ${pick([...forms, () => pick([`, ${other}`, `JOIN ${other}`])])()}` };
  }

  return Array.from({ length: count }, () => {
    const { sql, names } = joined(2 + below(3));
    return `SELECT ${names.map((name) => `${name}.*`)} FROM ${sql} WHERE ${below(4) ? condition(names) : 1}`;
  });
}

describeOnBoth(({ write }) => {
  test("dropping the rows that fail a look-up changes no answer", async () => {
    const rows = {
      p: "(0,0,1), (1,1,2), (1,2,0), (NULL,1,1)",
      q: "(1,1,0), (2,0,1), (2,NULL,2)",
      r: "(0,1,0), (2,2,1), (1,1,2)",
    };
    const schema = Object.entries(rows).map(
      ([name, values]) => `CREATE TABLE ${name} (k INT, x INT, ${name}v INT); INSERT INTO ${name} VALUES ${values}`,
    );
    const connection = await connectAsOwner(await write(schema.join(";")));
    const answer = async (sql) => (await connection.query(sql))[0].map((row) => JSON.stringify(row)).sort();
    let compared = 0;
    for (const sql of randomQueries(2000)) {
      const [tokens, outline, tableOf] = read(sql);
      const lookups = keyLookups(outline, tableOf);
      // A name may be ambiguous, or out of reach.
      const expected = lookups.size > 0 && (await answer(sql).catch(() => undefined));
      if (!expected) continue;
      const narrowed = outline.tables.reduceRight((text, reference) => {
        const tests = (lookups.get(reference) ?? []).map(({ column, operator, values }) =>
          values.map(({ value }) => `${column.name} ${operator} ${value}`).join(" OR "),
        );
        const { start, text: name } = tokens[reference.start];
        const rows = `(SELECT * FROM ${name} WHERE (${[1, ...tests].join(") AND (")}) LIMIT 99)`;
        return text.slice(0, start) + rows + text.slice(start + name.length);
      }, sql);
      expect(await answer(narrowed), narrowed).toEqual(expected);
      compared++;
    }
    await connection.end();
    expect(compared).toBeGreaterThan(300);
  });
});
