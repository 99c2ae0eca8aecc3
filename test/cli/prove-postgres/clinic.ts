// A small database with the kinds of object that real ones have, and a sound policy for one of its regions.

export const CLINIC = `
  CREATE SCHEMA ext; CREATE SCHEMA "Back office";
  CREATE EXTENSION citext SCHEMA ext; CREATE EXTENSION hstore SCHEMA ext; CREATE EXTENSION ltree SCHEMA ext;
  CREATE TYPE mood AS ENUM ('calm', 'it''s fine', 'angry');
  CREATE TYPE size AS (width int, height int);
  CREATE DOMAIN address AS text CHECK (VALUE LIKE '%@%');
  CREATE FUNCTION joined(text, text) RETURNS text LANGUAGE sql IMMUTABLE AS $$SELECT concat_ws(', ', $1, $2)$$;
  CREATE AGGREGATE listed(text) (sfunc = joined, stype = text);

  CREATE TABLE patients (
    id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, region ext.citext NOT NULL, email address UNIQUE, born date,
    income numeric(8, 2), phone varchar(12), profile jsonb, mood mood, tags text[], extras ext.hstore, ward ext.ltree,
    bed size, token uuid, photo bytea, is_vip bool, "odd ""name""" text, changes int DEFAULT 0,
    folded text GENERATED ALWAYS AS (upper(email)) STORED);
  INSERT INTO patients (region, email, born, income, phone, profile, mood, tags, extras, ward, bed, token, photo, is_vip, "odd ""name""")
  SELECT CASE i % 3 WHEN 0 THEN 'North' ELSE 'south' END, 'secret' || i || '@example.org', date '1980-01-01' + i * 99,
    i * 7919 % 1000 * 37.5, '555-01' || i, jsonb_build_object('plan', i % 3, 'who', 'p' || i), (enum_range(NULL::mood))[1 + i % 2],
    ARRAY['t' || i], ext.hstore('k', i::text), ('top.w' || i)::ext.ltree, ROW(i, 2)::size, md5(i::text)::uuid, int4send(i), i % 2 = 0,
    CASE WHEN i % 4 > 0 THEN repeat('x', i * 13 % 300) END FROM generate_series(1, 90) i;
  CREATE INDEX ON patients (region, income); CREATE INDEX ON patients (lower(phone));
  CREATE FUNCTION counting() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN new.changes = 1; RETURN new; END';
  CREATE TRIGGER counting BEFORE UPDATE ON patients FOR EACH ROW EXECUTE FUNCTION counting();

  CREATE TABLE visits (id int PRIMARY KEY, patient int REFERENCES patients, fee bigint);
  INSERT INTO visits SELECT i, 1 + i % 90, i * 31 % 500 FROM generate_series(1, 300) i;

  CREATE TABLE "Back office".staff (id int, gender text, salary int) PARTITION BY LIST (gender);
  CREATE TABLE "Back office".women PARTITION OF "Back office".staff FOR VALUES IN ('f');
  CREATE TABLE "Back office".men PARTITION OF "Back office".staff FOR VALUES IN ('m');
  CREATE INDEX ON "Back office".staff (id);
  INSERT INTO "Back office".staff SELECT i, CASE WHEN i % 3 = 0 THEN 'f' ELSE 'm' END, i * 7919 % 1000 FROM generate_series(1, 30) i;

  CREATE TABLE notes (id int, body text); CREATE TABLE private_notes (author text) INHERITS (notes);
  INSERT INTO notes VALUES (1, 'one'), (2, 'two'); INSERT INTO private_notes VALUES (3, 'three', 'ann');
  CREATE TABLE scores (id int, score int); INSERT INTO scores SELECT i, i * 7919 % 1000 FROM generate_series(1, 40) i;
  CREATE INDEX by_score ON scores (score); CLUSTER scores USING by_score;
  CREATE TABLE drugs (id int, words tsvector, cost int);
  INSERT INTO drugs SELECT i, to_tsvector('simple', 'pill ' || md5(i::text)), i FROM generate_series(1, 300) i;
  CREATE INDEX ON drugs USING gist (words);
  CREATE TABLE logins (login text, region text); INSERT INTO logins VALUES ('ann', 'north'), ('bo', 'south');
  CREATE FUNCTION region_of(text) RETURNS text LANGUAGE sql STABLE SECURITY DEFINER AS 'SELECT region FROM public.logins WHERE login = $1';
  CREATE TABLE rooms (id int, region text); INSERT INTO rooms VALUES (1, 'north'), (2, 'south'), (3, 'south');
  CREATE TABLE cards (number text); INSERT INTO cards VALUES ('4111'), ('4222');

  CREATE VIEW roster AS SELECT id, salary FROM "Back office".staff ORDER BY salary;
  CREATE VIEW login_list AS SELECT listed(login ORDER BY login) AS logins FROM logins;
  CREATE MATERIALIZED VIEW drug_count AS SELECT count(*) AS n FROM drugs;
  CREATE VIEW doubled AS SELECT n * 2 AS n FROM drug_count;

  CREATE VIEW contacts AS SELECT id, email AS contact FROM patients;
  CREATE VIEW whos AS SELECT profile ->> 'who' AS who FROM patients WHERE region = 'North';
  CREATE VIEW visit_count AS SELECT count(*) AS n FROM visits;
  CREATE VIEW last_card AS SELECT max(number) AS n FROM cards;
  CREATE VIEW best AS SELECT id FROM scores ORDER BY score DESC LIMIT 3;
  CREATE MATERIALIZED VIEW payroll AS SELECT sum(salary) AS total FROM "Back office".staff WITH NO DATA;
  DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET search_path = public, ext', current_database()); END$$;
  ANALYZE`;

export const ALL = { public_columns: "all", allow_sensitive: "all" };
export const ID = { public_columns: ["id"] };
export const VARIABLES = ["--var", "region=north", "--var", "user=ann"];

export const SOUND = {
  patients: {
    public_columns: ["id", "region", "changes", "ward"],
    masks: {
      email: "email_domain",
      born: { date: "year" },
      income: { bucket: 5000 },
      phone: { keep_last: 2 },
      tags: "redact",
    },
    computed: { plan: "profile ->> 'plan'", is_rich: "income > 10500" },
    rows: "region = :region",
  },
  visits: { ...ALL, rows: "patient IN (SELECT id FROM patients WHERE region = :region)" },
  "Back office.staff": ID,
  notes: { ...ID, masks: { body: { keep_first: 1 } } },
  scores: ID,
  drugs: { public_columns: ["id", "words"] },
  rooms: { ...ALL, rows: "region = region_of(:user)" },
  roster: ID,
  login_list: ALL,
  doubled: ALL,
};
