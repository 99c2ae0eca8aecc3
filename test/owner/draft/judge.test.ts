import { beforeAll, describe, expect, test } from "vitest";
import { judgeTables } from "../../../src/owner/draft/judge/judge-tables.ts";
import { settle } from "../../../src/owner/draft/judge/settle.ts";
import { stepsFor } from "../../../src/owner/draft/step.ts";
import { UnmaskedReader } from "../../../src/owner/unmasked-reader.ts";
import { writeSqlite } from "../../support/files.ts";

/** What the draft shows of each `table.column`, and `left out` for a table. */
async function draftOf(sql) {
  const reader = await UnmaskedReader.open({ address: writeSqlite(sql) });
  const tables = await judgeTables(reader, () => {}).finally(() => reader.close());
  settle(tables);
  const steps = tables.flatMap((table) => stepsFor(table));
  return new Map(steps.map((step) => [step.column ? `${step.table}.${step.column}` : step.table, step]));
}

describe("in an empty table, by name, type and subject", () => {
  // Each row is a table, the columns that must be masked, and those that must be public. `:int` gives a type.
  const TABLES = [
    ["wp_users", "user_pass user_login user_nicename user_url user_activation_key", "ID:int user_status:int"],
    ["wp_usermeta", "meta_value", "meta_key user_id:int"],
    ["users", "otp_backup_codes encrypted_password email_id last_sign_in_ip telegram_id:bigint", "sign_in_count:int"],
    ["members", "name title_of_courtesy salary:int weight:real", "email_verified_at phone_type has_email:int role"],
    ["incoming_emails", "to_addresses subject raw", "created_at is_bounce:boolean"],
    ["integrations", "key webhook_url settings:json logo:blob", "token_type password_changed_at:timestamp"],
    [
      "CUSTMAST",
      "CUSTFNAME CUSTTELNO:int txtEmailAddr BillingAddress1 homephone DOB:int",
      "CUSTID:int creditlimit:real",
    ],
    ["clientes", "nombre apellidos telefono correo dirección fecha_nacimiento:date dni", "id_pais:int ciudad estado"],
    ["Kunden", "Vorname Straße PLZ:int Geburtsdatum:date Geschlecht Telefonnummer", "Land Ort"],
    ["用户", "姓名 手机号 邮箱 身份证号", "状态"],
    ["produits", "", "nom prix:real categorie couleur"],
    ["products", "description gender", "name weight:real sku product_code secretary_id:int"],
    ["stores", "phone email manager latitude:real", "name city address_id"],
    ["orders", "ship_name billing_zip:int notes name", "order_number total:real status shipping_country placed_at"],
    ["credit_cards", "number year:int holder", "brand user_id:int is_default:int"],
    ["salaries", "amount:int", "emp_no:int from_date:date"],
    ["lab_results", "value_numeric:real abnormal:boolean test result", "patient_id:int status taken_at"],
    ["survey", "ethnicity_id:int is_pregnant:boolean religion frobnitz", "score:int"],
  ];
  const columnsIn = (list) => list.match(/\S+/g)?.map((column) => column.split(":")) ?? [];
  let draft;
  beforeAll(async () => {
    const definitions = TABLES.map(([table, ...lists]) => {
      const columns = lists.flatMap(columnsIn).map(([name, type = "text"]) => `"${name}" ${type}`);
      return `CREATE TABLE "${table}" (${columns});`;
    });
    draft = await draftOf(definitions.join(""));
  });

  test.each(TABLES)("%s masks [%s] and shows [%s]", (table, masked, shown) => {
    const names = [masked, shown].flatMap(columnsIn).map(([name]) => name);
    expect(names.filter((name) => draft.get(`${table}.${name}`).shows === "public")).toEqual(
      columnsIn(shown).map(([name]) => name),
    );
  });
});

describe("under a name that says nothing, by the values", () => {
  const SAMPLES = [
    ["e-mail address", "ada@example.org", "bo@example.com", "cy@example.net"],
    ["phone number", "+44 20 7946 0001", "+1 202 555 0102", "+49 30 5550103"],
    ["phone number", "020 7946 0001", "020 7946 0002", "020 7946 0003"],
    ["card or bank account", 4111111111111111, 5555555555554444, 4012888888881881],
    ["card or bank account", "DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432", "NL91ABNA0417164300"],
    ["network address", "192.0.2.1", "2001:db8::1", "198.51.100.7"],
    ["street address", "12 Mill Lane", "Hauptstraße 5", "3 rue des Lilas 4"],
    ["postcode", "LS1 4AP", "YO1 7HH", "SW1A 1AA"],
    ["birth date", "1961-03-04", "1987-11-30", "1999-06-01"],
    ["personal name", "Maria Lopez", "Wei Chen", "Olga Petrova"],
    ["personal name", "Thandiwe Dlamini", "Aarav Iyer", "Siobhan Quill"],
    ["coordinates", 53.80081, 53.95763, 51.50735],
    ["personal identifier", "078-05-1120", "219-09-9999", "123-45-6789"],
    ["gender", "F", "M", "F"],
    ["ethnicity", "White", "Asian", "Hispanic"],
    ["health", "asthma", "type 2 diabetes", "none"],
    ["token or hash", "$2b$12$abcdefghijklmnopqrstuv", "x", "y"],
    ["token or hash", "5f4dcc3b5aa765d61d8327deb882cf99", "098f6bcd4621d373cade4e832627b4f6", "a".repeat(32)],
    ["JSON", '{"a": 1}', "plain", "plain"],
    ["free text", "she called twice and asked us not to ring before noon", "ok", "ok"],
    ["category", "open", "paid", "on hold"],
    ["country", "Germany", "Brazil", "Japan"],
    ["date or time", "2024-03-04 10:00:00", "2025-01-01 09:30:00", "2025-06-01 12:00:00"],
    ["number", 19.99, 5, 120.5],
  ];
  const PUBLIC = ["category", "country", "date or time", "number"];
  let draft;
  beforeAll(async () => {
    const tables = SAMPLES.map(([, ...values], at) => {
      const rows = values.map((value) => (typeof value === "string" ? `('${value}')` : `(${value})`));
      return `CREATE TABLE t${at} (c7); INSERT INTO t${at} VALUES ${[rows, rows, rows]};`;
    });
    draft = await draftOf(tables.join(""));
  });

  test.each(SAMPLES.map((sample, at) => [...sample.slice(0, 2), at]))("%s: %s", (reason, _, at) => {
    const step = draft.get(`t${at}.c7`);
    expect(step.reason).toContain(reason);
    expect(step.shows === "public").toBe(PUBLIC.includes(reason));
  });
});

describe("across a schema", () => {
  let draft;
  beforeAll(async () => {
    draft = await draftOf(`
      CREATE TABLE genders (id INTEGER PRIMARY KEY, label TEXT);
      CREATE TABLE taxes (id INTEGER PRIMARY KEY);
      CREATE TABLE people (ssn INT PRIMARY KEY, email TEXT UNIQUE, gender_id INT REFERENCES genders, age INT, born DATE,
        country TEXT, status TEXT AS (lower(email)), region TEXT AS (upper(country)));
      CREATE TABLE stays (id INTEGER PRIMARY KEY, guest INT UNIQUE REFERENCES people, tax_id INT REFERENCES taxes,
        channel TEXT REFERENCES people (email), total REAL);
      CREATE TABLE bills (id INTEGER PRIMARY KEY, payer_id INT REFERENCES stays (guest), stay_id INT REFERENCES stays);
      CREATE TABLE api_keys (id INTEGER PRIMARY KEY, key TEXT);
      CREATE TABLE django_session (session_key TEXT PRIMARY KEY);
      CREATE TABLE training_sessions (id INTEGER PRIMARY KEY);
      CREATE VIEW takings AS SELECT sum(total) AS name FROM stays;
      CREATE VIEW renamed AS SELECT email AS status FROM people;
      CREATE VIEW filtered AS SELECT country FROM people WHERE email LIKE 'a%';
      CREATE VIEW stacked AS SELECT status FROM renamed;
      CREATE VIEW key_count AS SELECT count(*) AS total FROM api_keys;
      CREATE VIEW dangling AS SELECT id FROM dropped;
      CREATE VIRTUAL TABLE finder USING fts5(status);
      CREATE TABLE imports (id INTEGER PRIMARY KEY, status TEXT, quantity INTEGER, comment TEXT);
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
        INSERT INTO imports SELECT i, iif(i > 990, 'ada@example.org', 'new'), iif(i = 3, 'bo@example.org', 1), i FROM n;`);
  });

  test.each([
    ["a sensitive key becomes a pseudonym", "people.ssn", "pseudonym"],
    ["and so does a reference to it", "stays.guest", "pseudonym"],
    ["through any number of tables", "bills.payer_id", "pseudonym"],
    ["whatever the reference is called", "stays.channel", "pseudonym(folded)"],
    ["a surrogate key stays public", "bills.stay_id", "public"],
    ["even under a name like a person's number", "stays.tax_id", "public"],
    ["a reference that tells a trait is hidden", "people.gender_id", "hide"],
    ["but not the key of its lookup table", "genders.id", "public"],
    ["an age keeps its decade", "people.age", "bucket(10)"],
    ["a birth date keeps its year", "people.born", "date(year)"],
    ["a column generated from a masked one is hidden", "people.status", "hide"],
    ["one generated from a public one is not", "people.region", "public"],
    ["a view of public columns is public", "takings.name", "public"],
    ["the newest rows are sampled too", "imports.status", "pseudonym(folded)"],
    ["text in a column of numbers is found", "imports.quantity", "pseudonym(folded)"],
    ["numbers in a column of free text do not clear it", "imports.comment", "hide"],
    ["an appointment is no login", "training_sessions.id", "public"],
  ])("%s", (_, column, shows) => {
    expect(draft.get(column).shows).toBe(shows);
  });

  test.each("api_keys django_session renamed filtered stacked key_count dangling finder finder_content".split(" "))(
    "%s is left out",
    (table) => {
      expect(draft.get(table)?.action).toBe("left out");
    },
  );
});
