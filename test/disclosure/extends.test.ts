import { describe, expect, test } from "vitest";
import { warningsFor } from "../../src/disclosure/warnings.ts";
import { maskLabel } from "../../src/masks/mask.ts";
import { writeSqlite } from "../support/files.ts";
import { open } from "../support/gateway.ts";
import { SHOP } from "../support/shop.ts";

const db = writeSqlite(`${SHOP};
  CREATE TABLE notes (id INTEGER PRIMARY KEY, order_id INT, town TEXT, parent_id INT REFERENCES notes);
  CREATE TABLE emails (id INTEGER PRIMARY KEY, work_email TEXT, Api_Token TEXT, nick TEXT, shout AS (upper(nick)));
  CREATE VIEW nicks AS SELECT nick AS handle FROM emails`);

const BASE = `tables:
  customers:
    public_columns: [id, city, status]
    masks: { email: email_domain }
    computed: { is_active: status = 'active' }
    descriptions: { city: Where they live, is_active: Still buying }
  orders: { public_columns: all }
denied_tables: [cards]
limits: { max_rows: 7 }
queries:
  one: { sql: SELECT 1 }
`;
const withRole = (role, base = BASE) => `${base}roles:\n  r:\n    extends: base\n    ${role}`;

async function viewOf(policy, name = policy.includes("roles:") ? "r" : undefined) {
  const { gateway } = await open(db, policy);
  const [{ role, disclosure }] = await gateway.owner.views({ role: name });
  const table = (wanted) => disclosure.tables.get(wanted);
  const shows = (wanted) =>
    Object.fromEntries(table(wanted).columns.map(({ name, mask }) => [name, mask ? maskLabel(mask) : "public"]));
  return { role, disclosure, table, shows, warnings: warningsFor(role, disclosure) };
}

describe("a role that extends another", () => {
  const INHERITED = { id: "public", name: "hide", email: "email_domain", city: "public", status: "public" };

  test("starts with all its rules but the pin", async () => {
    const policy = withRole("", `${BASE}on_masked_use: refuse\nfingerprint: "${"a".repeat(64)}"\n`);
    const [{ role, disclosure }, top] = [await viewOf(policy), await viewOf(BASE)];
    expect(disclosure.fingerprint).toBe(top.disclosure.fingerprint);
    expect(disclosure.restricted.names).toEqual(["cards"]);
    expect(role).toMatchObject({ onMaskedUse: "refuse", limits: { max_rows: 7 }, queries: { one: {} } });
    expect(role.fingerprint).toBeUndefined();
  });

  test.each([
    ["a mask takes a column off the public list", "masks: { CITY: redact }", { city: "redact" }],
    ["a mask replaces an inherited one", "masks: { email: hide }", { email: "hide" }],
    ["a list replaces the list, and masks stay", "public_columns: [id]", { city: "hide", status: "hide" }],
    [
      "a list lifts the mask of a column that it names",
      "public_columns: [id, city, status, email], allow_sensitive: [email]",
      { email: "public" },
    ],
    ["`all` lifts no mask", "public_columns: all, allow_sensitive: all", { name: "public" }],
    ["null drops a computed column", "computed: { is_active: null }", { is_active: undefined }],
    ["computed columns add up", "computed: { two: '2' }", { two: "public" }],
  ])("%s", async (_, rule, changes) => {
    const { shows } = await viewOf(withRole(`tables: { Customers: { ${rule} } }`));
    expect(shows("customers")).toEqual({ ...INHERITED, is_active: "public", ...changes });
  });

  test("merges descriptions by column", async () => {
    const { table } = await viewOf(withRole("tables: { customers: { descriptions: { id: Number } } }"));
    const described = table("customers").columns.flatMap(({ description }) => description ?? []);
    expect(described).toEqual(["Number", "Where they live", "Still buying"]);
  });

  test.each([
    ["tables: { ORDERS: null }", ["customers"], ["cards"]],
    ["tables: { notes: null, cards: null }", ["customers", "orders"], ["cards"]],
    ["denied_tables: [orders]", ["customers"], ["cards", "orders"]],
    ["tables: { cards: { public_columns: [id] } }", ["cards", "customers", "orders"], []],
  ])("%s", async (rule, tables, denied) => {
    const { disclosure } = await viewOf(withRole(rule));
    expect([disclosure.tables.names, disclosure.restricted.names]).toEqual([tables, denied]);
  });

  test("drops and adds queries by name", async () => {
    const { role } = await viewOf(withRole("queries: { one: null, two: { sql: SELECT 2 } }"));
    expect(Object.keys(role.queries)).toEqual(["two"]);
  });

  test("may stand before its parent, and a role called base comes before the top level", async () => {
    const { disclosure } = await viewOf(`${withRole("")}\n  base: { tables: { notes: {} } }`);
    expect(disclosure.tables.names).toEqual(["notes"]);
  });

  test.each([
    ["id > 1", [[2]]],
    ["id = 3 OR 1", [[1], [2]]],
    ["all", [[1], [2]]],
  ])("cannot widen a filter with rows: %s", async (filter, expected) => {
    const base = "tables: { orders: { public_columns: all, rows: id = 1 OR id = 2 } }\n";
    const { rows } = await open(db, withRole(`tables: { orders: { rows: ${filter} } }`, base), { role: "r" });
    expect(await rows("SELECT id FROM orders")).toEqual(expected);
  });

  test("cannot lead an inherited via elsewhere with a reference of its own", async () => {
    const base = `tables:
  customers: { rows: id = 2 }
  cards: { rows: id = 1 }
  orders: { public_columns: [id], rows: { via: customer_id } }\n`;
    const policy = withRole("tables: { orders: { references: { customer_id: cards.id } } }", base);
    expect(await (await open(db, policy, { role: "r" })).rows("SELECT id FROM orders")).toEqual([[3]]);
  });

  test("goes on when the database loses a table that it drops", async () => {
    const policy = withRole("tables: { gone: null }", "tables: { orders: {}, gone: {} }\n");
    const { rows } = await open(db, policy, { role: "r", needed: { role: "r" } });
    expect(await rows("SELECT count(*) FROM orders")).toEqual([[3]]);
  });
});

test.each([
  [withRole("").replace("base", "bse"), /:14: roles\.r\.extends: there is no role "bse"\. Did you mean "base"\?/],
  ["roles:\n  a: { extends: b }\n  b: { extends: a }", /:3: roles\.b\.extends: a cycle: a extends b extends a/],
  ["roles:\n  base: { extends: base }", /:2: .*a cycle: base extends base/],
  [
    `roles:\n  r0: { tables: {} }\n${Array.from({ length: 100 }, (_, at) => `  r${at + 1}: { extends: r${at} }\n`).join("")}`,
    /more than 100 roles/,
  ],
  ["roles:\n  a: { extends: base }", /:2: .*the top level, which has no `tables`/],
  ["roles:\n  a: { extends: constructor }", /no role "constructor"/],
  ["tables:\n  orders:", /:2: tables\.orders: expected a rule/],
  [withRole("tables: { ordrs: null }"), /:15: .*no table "ordrs"\. Did you mean "orders"\?/],
  [withRole("tables: { orders: null, ORDERS: {} }"), /two rules/],
  [withRole("tables: { notes: { rows: id = 1 } }"), /:15: .*the top level does not list notes.*public_columns/],
  [withRole("tables: { customers: { masks: { email: null } } }"), /expected a mask/],
  [withRole("tables: { orders: { computed: { x: null } } }"), /no inherited column to drop/],
  [withRole("queries: { on: null }"), /no inherited query to drop\. Did you mean "one"\?/],
  [
    withRole("tables: { orders: null }", "tables: { orders: {} }\nqueries:\n  q: { sql: SELECT 1 FROM orders }\n"),
    /:3: queries\.q\.sql: .*Role r inherits this rule/,
  ],
  [
    withRole("require_rows: true"),
    /:2: tables\.customers: has no `rows`, and require_rows is set.*The same goes for orders\. Role r inherits/,
  ],
  [
    withRole("tables: { notes: { public_columns: [] } }", "require_rows: true\ntables: { orders: { rows: all } }\n"),
    /:6: roles\.r\.tables\.notes: has no `rows`/,
  ],
  ["require_rows: true\ndenied_tables: [cards]", /the open form has no row filters/],
  ["tables:\n  notes: { rows: { via: order_id } }", /:2: tables\.notes\.rows\.via: order_id is no foreign key/],
  ["tables:\n  orders: { rows: { via: custmer_id } }", /no column "custmer_id"\. Did you mean/],
  ["tables:\n  orders: { rows: { via: customer_id } }", /:2: .*customers, which this role does not list/],
  ["tables:\n  customers: {}\n  orders: { rows: { via: customer_id } }", /:3: .*has no row filter to follow/],
  ["tables:\n  customers: { rows: all }\n  orders: { rows: { via: customer_id } }", /has no row filter to follow/],
  ["tables:\n  notes: { rows: { via: parent_id } }", /:2: .*a cycle: notes to notes/],
  [
    "tables:\n  orders: { rows: { via: customer_id } }\n  customers: { references: { id: orders.id }, rows: { via: id } }",
    /:3: .*a cycle: orders to customers to orders/,
  ],
  ["tables:\n  orders: { rows: { via: [] } }", /:2: .*expected a column/],
  ["tables:\n  orders: { rows: { vai: id } }", /:2: .*via/],
  ["tables:\n  notes: { references: { order_id: orders } }", /:2: .*expected TABLE\.COLUMN/],
  ["tables:\n  notes: { references: { order_id: order.id } }", /:2: .*no table "order"\. Did you mean "orders"/],
  ["tables:\n  notes: { references: { order_id: orders.di } }", /:2: .*no column "di"/],
  ["tables:\n  notes: { references: { order: orders.id } }", /:2: .*no column "order"/],
  ['tables: { notes: {} }\nmask_by_name:\n  "*{a,b}": hide', /:3: .*a glob knows only \* and \?/],
])("start-up stops, with the line and the cause: %j", async (policy, message) => {
  await expect(open(db, policy)).rejects.toThrow(message);
});

test("lists in via cannot double a filter without end", async () => {
  const names = Array.from({ length: 25 }, (_, at) => `t${at}`);
  const ladder = writeSqlite(names.map((name) => `CREATE TABLE ${name} (id INTEGER PRIMARY KEY, a, b)`).join(";"));
  const rule = (up) => ({ references: { a: `${up}.id`, b: `${up}.id` }, rows: { via: ["a", "b"] } });
  const tables = Object.fromEntries(names.map((name, at) => [name, at ? rule(names[at - 1]) : { rows: "id = 1" }]));
  await expect(open(ladder, { tables })).rejects.toThrow("over 100,000 characters");
});

describe("mask_by_name", () => {
  const ALL = "tables: { emails: { public_columns: all, allow_sensitive: all } }\n";
  const PUBLIC = { id: "public", work_email: "public", Api_Token: "public", nick: "public", shout: "public" };

  test.each([
    [
      "matches in any case, and not the table's name",
      '{ "*EMAIL*": pseudonym, "*_token": hide }',
      { work_email: "pseudonym", Api_Token: "hide" },
    ],
    ["takes table.column, and ?", '{ "e*.i?": redact, "orders.nick": hide }', { id: "redact" }],
    ["takes the first match", '{ "work_*": email_domain, "*email": hide }', { work_email: "email_domain" }],
    [
      "hides what is generated from a masked column",
      "{ nick: redact, shout: pseudonym }",
      { nick: "redact", shout: "hide" },
    ],
  ])("%s", async (_, globs, changes) => {
    expect((await viewOf(`${ALL}mask_by_name: ${globs}`)).shows("emails")).toEqual({ ...PUBLIC, ...changes });
  });

  test("leaves what is listed or masked by name, and uncovers nothing", async () => {
    const { shows, warnings } = await viewOf(`mask_by_name: { "*": redact }
tables:
  emails: { public_columns: [id], masks: { nick: hide } }
  customers: { public_columns: all, masks: { city: { keep_first: 1 } } }`);
    expect(shows("emails")).toEqual({
      id: "public",
      work_email: "hide",
      Api_Token: "hide",
      nick: "hide",
      shout: "hide",
    });
    expect(shows("customers")).toEqual({
      id: "redact",
      name: "hide",
      email: "hide",
      city: "keep_first(1)",
      status: "redact",
    });
    expect(warnings).toContainEqual(expect.stringMatching(/customers\.email is NULL.*give it the mask of "\*"/));
  });

  test("the top level's holds in every role, and a role's own cannot loosen it", async () => {
    const { shows } = await viewOf(`mask_by_name: { "*token": hide, "*email": pseudonym }
roles: { r: { mask_by_name: { "*_*": redact, id: redact }, ${ALL.trim()} } }`);
    expect(shows("emails")).toEqual({ ...PUBLIC, id: "redact", work_email: "hide", Api_Token: "hide" });
  });

  test("in the open form it also takes out the views that read the column", async () => {
    const { shows, disclosure } = await viewOf("allowed_statements: [SELECT]\nmask_by_name: { nick: pseudonym }");
    expect(shows("emails")).toEqual({ ...PUBLIC, nick: "pseudonym", shout: "constant" });
    expect(disclosure.tables.names).not.toContain("nicks");
  });

  test("masks a column that a migration adds", async () => {
    const policy = 'tables: { t: { public_columns: all } }\nmask_by_name: { "*_pin": redact }';
    const gateway = await open(writeSqlite("CREATE TABLE t (id); INSERT INTO t VALUES (1)"), policy);
    writeSqlite("ALTER TABLE t ADD door_pin DEFAULT 'SECRET'", gateway.db);
    expect(await gateway.rows("SELECT * FROM t")).toEqual([[1, "***"]]);
  });
});

test.each([
  ["a table without keys", "notes: {}", /orders has a row filter, but every row of notes is readable/],
  [
    "a child by the policy's key",
    "notes: { references: { order_id: orders.id } }",
    /notes has no row filter but references orders.*\{ via: order_id \}/,
  ],
  [
    "ends that are masked differently",
    "notes: { public_columns: [order_id], references: { order_id: orders.id }, rows: all }",
    /notes\.order_id \(public\) references orders\.id \(hide\)/,
  ],
  [
    "a key that may repeat",
    "notes: { references: { order_id: orders.customer_id }, rows: { via: order_id } }",
    /orders\.customer_id, which is not known to be unique/,
  ],
  ["`rows: all`", "notes: { references: { order_id: orders.id }, rows: all }", undefined],
  ["via", "notes: { references: { order_id: orders.id }, rows: { via: order_id } }", undefined],
])("beside a filtered table, the warning for %s", async (_, rule, message) => {
  const { warnings } = await viewOf(`tables: { orders: { rows: id = 1 }, ${rule} }`);
  expect(warnings).toEqual(message ? [expect.stringMatching(message)] : []);
});

test("`rows: all` under an inherited filter gets a warning", async () => {
  const { warnings } = await viewOf(
    withRole("tables: { orders: { rows: all } }", "tables: { orders: { rows: id = 1 } }\n"),
  );
  expect(warnings).toEqual([expect.stringContaining("orders keeps the row filter of the top level")]);
});

test("a reference does not lift the sensitive-name rule", async () => {
  const claims = writeSqlite(
    "CREATE TABLE people (ssn INT); CREATE TABLE claims (ssn INT); INSERT INTO claims VALUES (7)",
  );
  const { rows } = await open(claims, "tables: { claims: { public_columns: all, references: { ssn: people.ssn } } }");
  expect(await rows("SELECT ssn FROM claims")).toEqual([[null]]);
});

test.each([
  ['mask_by_name: { "order.total": hide }', /"order\.total" in mask_by_name matches no column/],
  ['mask_by_name: { "order.*": hide }', /matches no column/],
  ['mask_by_name: { "%total%": hide }', /matches no column/],
  ['mask_by_name: { "*_later": hide, "orders.*_later": hide }', undefined],
  ["mask_by_name: { nick: hide }", /of role r does not cover emails\.nick, which an inherited public_columns names/],
  ["mask_by_name: { nick: hide }\n    tables: { emails: { public_columns: [nick] } }", undefined],
  ["tables: { notes: null }", /notes: null drops nothing/],
  ["tables: { emails: null }", /nicks reads emails, which this role drops/],
  ["tables: { emails: null, nicks: null }", undefined],
])("the warning for a rule that hides less than it seems to: %j", async (rule, message) => {
  const base = "tables: { emails: { public_columns: [nick] }, nicks: { public_columns: all } }\n";
  expect((await viewOf(withRole(rule, base))).warnings).toEqual(message ? [expect.stringMatching(message)] : []);
});
