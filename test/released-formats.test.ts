import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { run } from "./support/command.ts";
import { tempFolder, writePolicy, writeSqlite } from "./support/files.ts";
import { describePostgres, writePostgres } from "./support/postgres.ts";

// Owners store fingerprints and pseudonyms. Each literal here was printed by a build of the released commit, 53a7b80.
// If a test fails, mend the code: a new literal would break every pin, or every stored pseudonym.

const SHORT_KEY = "a key shorter than a block of the hash";
const LONG_KEY = "a key of more than 64 bytes, which HMAC hashes before it uses it: żółć 😀";

const SCHEMA = `
  CREATE TABLE people (id INTEGER PRIMARY KEY, handle VARCHAR(40) NOT NULL UNIQUE, contact TEXT, town CHAR(3),
    born DATE, seen TIMESTAMP, pay NUMERIC(10, 2), score DOUBLE PRECISION, code BIGINT, remark TEXT);
  CREATE TABLE shelves (aisle INTEGER NOT NULL, slot TEXT NOT NULL, label TEXT, PRIMARY KEY (slot, aisle));
  CREATE TABLE stock (id INTEGER PRIMARY KEY, in_aisle INTEGER, in_slot TEXT,
    FOREIGN KEY (in_slot, in_aisle) REFERENCES shelves (slot, aisle));
  CREATE TABLE transfers (id INTEGER PRIMARY KEY, sender INTEGER REFERENCES people (id),
    receiver VARCHAR(40) REFERENCES people (handle), approver INTEGER REFERENCES people);
  CREATE TABLE labels (shelf_slot TEXT, shelf_aisle INTEGER, FOREIGN KEY (shelf_slot, shelf_aisle) REFERENCES shelves);
  CREATE VIEW towns AS SELECT id, town, contact, length(remark) AS size FROM people;
  CREATE VIEW places AS SELECT aisle, slot FROM shelves;
  CREATE TABLE lines (n INTEGER, contact TEXT, twice INTEGER GENERATED ALWAYS AS (n * 2) STORED,
    folded TEXT GENERATED ALWAYS AS (lower(contact)) STORED);
  CREATE TABLE logins (email TEXT, email_verified BOOLEAN, has_phone INTEGER, has_address TEXT, address_id INTEGER,
    passport_id INTEGER, session_id TEXT, card INTEGER REFERENCES people (id), salary INTEGER, name TEXT,
    product_name TEXT, "passwordHash" TEXT, secretary TEXT);
  CREATE TABLE "Zoë's ""list""" ("Größe" INTEGER PRIMARY KEY, "a.b" TEXT, "名前" TEXT, "select" TEXT, "back\\slash" TEXT);
  CREATE TABLE "😀" (" x " INTEGER REFERENCES "Zoë's ""list""" ("Größe"));
  CREATE TABLE "Ａ" (x INTEGER);
  CREATE TABLE "apple" (x INTEGER);`;

const ALL = { public_columns: "all" };
const shown = (...names) => Object.fromEntries(names.map((name) => [name, ALL]));

/** Each is the `tables` of one role, so that a failure names what changed. */
const ROLES = {
  plain: shown("people"),
  masks: {
    people: {
      masks: {
        id: "pseudonym",
        handle: { keep_first: 2 },
        contact: "email_domain",
        town: { constant: "n/a" },
        born: { date: "year" },
        seen: { date: "month" },
        pay: { bucket: 1000 },
        score: "redact",
        code: { keep_last: 4 },
        remark: "hide",
      },
    },
  },
  mask_settings: {
    people: {
      public_columns: ["id"],
      masks: {
        handle: { keep_first: 1000 },
        contact: { keep_last: 1 },
        town: { constant: -7 },
        born: { date: "day" },
        pay: { bucket: 0.25 },
        score: { bucket: 1e-9 },
        code: { bucket: 1e15 },
      },
    },
  },
  computed: { people: { public_columns: ["id"], computed: { size: "length(remark)", Adult: "born < '2000-01-01'" } } },
  filtered: { people: { ...ALL, rows: "id > 0", description: "Not structure" } },
  composite_primary_key: shown("shelves"),
  composite_foreign_key: shown("stock", "shelves"),
  keys_to_one_parent: shown("transfers", "people"),
  masked_keys: { transfers: { masks: { sender: "pseudonym" } }, people: { masks: { id: "pseudonym" } } },
  key_to_an_invisible_parent: shown("transfers"),
  key_without_parent_columns: shown("labels", "shelves"),
  views: { towns: { ...ALL, masks: { contact: "redact" } }, places: ALL },
  generated: shown("lines"),
  generated_from_masked: { lines: { ...ALL, masks: { contact: "redact" } } },
  sensitive_names: shown("logins"),
  sensitive_names_allowed: { logins: { ...ALL, allow_sensitive: ["email", "salary"] }, people: ALL },
  odd_names: shown("apple", "Ａ", "😀", `Zoë's "list"`),
};

const OPEN_FORM = {
  allowed_statements: ["SELECT"],
  denied_tables: ["stock"],
  masked_columns: { people: ["contact"], lines: ["contact"] },
};

const SQLITE = {
  write: writeSqlite,
  schema: `
    CREATE TABLE strays (a REFERENCES people (missing), b REFERENCES nowhere (id), c REFERENCES PEOPLE (ID),
      d REFERENCES lines, e REFERENCES strays (a));
    CREATE TABLE loose (a, b blob, c "Odd Type(3)", d tinyint(1), phone tinyint(1), e AS (a + 1), f TEXT PRIMARY KEY);
    CREATE TABLE tight (a ANY, b INT, PRIMARY KEY (b)) STRICT, WITHOUT ROWID;`,
  roles: {
    keys_to_what_is_missing: shown("strays", "people", "lines"),
    sealed: { people: { ...ALL, sealed: true } },
    own_types: shown("loose", "tight"),
    names_in_another_case: { PEOPLE: { public_columns: ["ID"], masks: { Contact: "redact" } } },
  },
  fingerprints: {
    plain: "353c9cb5069139d6236c76b5786bc87835646f258e9a8cc26663bf8a60deac11",
    masks: "4111613456c2ee69aa286e879383222cb1b9d41b4fb66a900a19a0dd838fd8b8",
    mask_settings: "bf1d1aa037692646e9d7037eed0b2c4628435a6f859d4ad3d11323ec9ca677b2",
    computed: "8397cf2049b4cb4eba24416d25b291977db046794ae2ef7a05b5a80d15ea3113",
    filtered: "353c9cb5069139d6236c76b5786bc87835646f258e9a8cc26663bf8a60deac11",
    composite_primary_key: "48db731b1c28f4b3ddf90173e58cb27b39a5da1f7e959c08bddf2adcd4aa4151",
    composite_foreign_key: "f0696a118ddf8fcf7ac3e632aba0feeb80dac4b555a474bc88eedfff7c6d2cc7",
    keys_to_one_parent: "85da0d1fc430efbff252cfd4d54d7f43a8a3007ef1cd1171a4e0e228a679126d",
    masked_keys: "e510addd1d4792d6da1c4857b9d3abca5c9074560344d90e6407f74cb4975436",
    key_to_an_invisible_parent: "7e4648ab6d63315991635a4f044f51766552b1734f38ab2ff371600ec2f56078",
    key_without_parent_columns: "a4f09eeed44c1d8d5e2f8bd4422bf56afaa96230e350903637e0e8049d6053fc",
    views: "90669419b6802933d0762d01ff45b6d64b33c762cbb439928d33c791949b155f",
    generated: "f0992319f21c55d1b29e7e5152515456a6a89fd188e03e03a40a7b6319e5e6c3",
    generated_from_masked: "95977eeca4705edf6c1b63ff4f43a038edf6f01871b857bc2b80b789cbe45677",
    sensitive_names: "0ca9cd44a423f159f5c39e8c674b17e2e8bd893ad3223596965bc6e7d54f2bad",
    sensitive_names_allowed: "6c1303581deb9ed897b5e5e2ef437719546b9c07e0f908cfe3356de1165619cb",
    odd_names: "4ce3849463d4020abbd04744f52905428a687617e14fa13b7c57dbda2f9608ec",
    keys_to_what_is_missing: "c21e7fc26c291406386a67765cd95a5b2c97d0180714f1d4d4c71de6b916f92b",
    sealed: "353c9cb5069139d6236c76b5786bc87835646f258e9a8cc26663bf8a60deac11",
    own_types: "1aae1be721f28a1663a90c47b9a848a5364719e44b4116b7757c4ec3013126d2",
    names_in_another_case: "f7a2d3470f746aee86fd00e3407284e4b69afd54b53887819b3a58d7ef9e5528",
  },
  openForm: "84cb2a0006b4fe1559dd77b64658737dd86007a007473a080883c2a1d122662d",
  // biome-ignore format: a table
  pseudonyms: [
    ["REAL", "2.0", "368a1a0d01d2fb0b", "5b13b5bccf6ca148"],
    ["REAL", "1e100", "35c203d667035266", "6b73a651f4f52cd2"],
    ["REAL", "0.1 + 0.2", "978ab8f7a1d4097f", "5c2ca6ebc2744924"],
    ["NUMERIC(10, 2)", "1.50", "14d8d8bbc40954ed", "13862d4e6228a647"],
    ["BOOLEAN", "true", "f635c893e4f444d2", "1c7da6f9572d0baa"],
    ["CHAR(5)", "'ab '", "6d1d010d275ccbcf", "002521beb0e6d5a2"],
    ["TEXT", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "9373be6e005bb0d0", "ffb319309fd57ab0"],
    ["BLOB", "x'00ff'", "37e3c0e27588ac3e", "84080929c63c88b1"],
    ["BLOB", "x''", "db8a5eac47e55a0b", "68c959c4a16a1ca1"],
  ],
};

const POSTGRES = {
  write: writePostgres,
  schema: `
    CREATE SCHEMA sales; CREATE SCHEMA "Odd Schema";
    CREATE TABLE sales.people (id BIGSERIAL PRIMARY KEY, person INTEGER REFERENCES public.people);
    CREATE TABLE "Odd Schema"."Deals" (buyer BIGINT REFERENCES sales.people);
    CREATE TYPE mood AS ENUM ('calm'); CREATE DOMAIN sales.amount AS NUMERIC(8, 2) NOT NULL;
    CREATE TABLE typed (a UUID, b BYTEA, c TIMESTAMPTZ(3), d JSONB, e INTEGER[], f mood, g sales.amount, h INTERVAL,
      i SMALLINT GENERATED ALWAYS AS IDENTITY, phone BOOLEAN[]);
    CREATE MATERIALIZED VIEW stored AS SELECT aisle FROM shelves;
    CREATE TABLE parted (n INTEGER PRIMARY KEY) PARTITION BY RANGE (n); CREATE TABLE part PARTITION OF parted DEFAULT;
    CREATE TABLE to_parted (n INTEGER REFERENCES parted);`,
  roles: {
    other_schemas: shown("people", "sales.people", "Odd Schema.Deals"),
    own_types: shown("typed"),
    own_relations: shown("stored", "parted", "to_parted"),
  },
  fingerprints: {
    plain: "56aafc4c34b18ca7aea09d1c603f481b2f5ee1c6b15b005daec4f1de5bd3b37e",
    masks: "9a33af58545b2680606b84eea081ef2485ef8dd67631cdc1216437f285f68710",
    mask_settings: "4744c85ad59da9fc0a363af5e89acb51f0ab8db6eea0ce6666fd8cfa08cea9c6",
    computed: "44b7b65f4ba9e0c0b565dd7e3da484b499a02bd5450806e9a3505d969910a0e7",
    filtered: "56aafc4c34b18ca7aea09d1c603f481b2f5ee1c6b15b005daec4f1de5bd3b37e",
    composite_primary_key: "49b2b5dcfe594f04772c8e7262fbf1399bf1bd8d267d927614f43d1dfcdaea1e",
    composite_foreign_key: "9677c02a23a705e6c74786118704ba719bbe3da2179b3bb73c0a9290c440c709",
    keys_to_one_parent: "23e6b473886aa9ad65e1b72c230e0ff63322e3399731d3b927b449e7b5ce5ad7",
    masked_keys: "b0f22cb0c2de86737e25c41de25906adf20843b86968213c24f415ee063f099a",
    key_to_an_invisible_parent: "43615a871ce11db0b89d815335f51aef9f0dd071e03d3abc1687136aa25a55f0",
    key_without_parent_columns: "45f29c3eeef2eefea497ec3f39a30a275df5f0e6fdd20ff0d24f60956f8b7634",
    views: "f290adf822e316f069ec62d18781c5b6bbe9ebb7161129f44551cee452de50b7",
    generated: "d001f1d51478d9e4b971692443182a2f7f76d642d78ed0630cc62020da02cd5a",
    generated_from_masked: "3c9fa3351353ecf2c3026467c821046a436086b6268b87fbf5d24141f42f4753",
    sensitive_names: "474e6ba802e9554b6b67a5fae3e982300c5be2af719bd1ca4ab6c4d8151ec596",
    sensitive_names_allowed: "154ca6c1becf639f50753837c2c568e3057f7e18341a0f60848982110ee767d2",
    odd_names: "8042e43694688afc55be754e01b39261c4bc118eb8be1bf34b55911d72a141cd",
    other_schemas: "5bb3788a11808a405a7429d44912b9b7c6271f20ed83fe8af61917ccf83c8015",
    own_types: "8fb3acfaf5ba090f266ffbda088cc82c0dea4a64985f21a7ceb4669000161bc8",
    own_relations: "50e8c87788ef25916de338059dc057bf11f15a5ce1ba82a58017f1fdb3acbafb",
  },
  openForm: "5563a28a8524e27229ffc62969db83ef277cfa442ff1b8d21c697461bac0f88d",
  // biome-ignore format: a table
  pseudonyms: [
    ["DOUBLE PRECISION", "2.0", "dd079d1addd06f40", "51eb3e4fd516f713"],
    ["DOUBLE PRECISION", "1e100", "01ac449033dd6795", "144e6a591e9c69da"],
    ["DOUBLE PRECISION", "0.1::float8 + 0.2", "978ab8f7a1d4097f", "5c2ca6ebc2744924"],
    ["NUMERIC(10, 2)", "1.50", "e7db0c44d0f60e61", "213e97bc2ca24aac"],
    ["BOOLEAN", "true", "7333922af8aed0fe", "f2b8995b96abce2d"],
    ["CHAR(5)", "'ab '", "df87242cb4dbfcc0", "bccd72c9003e27a3"],
    ["TIMESTAMPTZ", "'2024-02-29 23:59:59+02'", "24ea0c6457f48b8b", "5cb910f1c4d8e2d0"],
    ["UUID", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "70ffae558dc19e36", "87d41e143bf92951"],
    ["BYTEA", "'\\x00ff'", "37e3c0e27588ac3e", "84080929c63c88b1"],
    ["BYTEA", "''", "db8a5eac47e55a0b", "68c959c4a16a1ca1"],
  ],
};

/** A column's type, its value, and the pseudonyms under the short key and the long one. */
// biome-ignore format: a table
const PSEUDONYMS_ON_BOTH = [
  ["TEXT", "'ada@example.org'", "e03b44481a36bc0f", "9e3052b90ffd291f"],
  ["TEXT", "' Ada '", "d579e088e1ebcdac", "8ec6651feeee0dda"],
  ["TEXT", "'Żółć 名前 😀'", "eb65b59d932b41b3", "780f363d501a880f"],
  ["TEXT", "'back\\slash'", "282aede9f3854b1a", "2ab67d29f1bc2d4d"],
  ["TEXT", "''", "db8a5eac47e55a0b", "68c959c4a16a1ca1"],
  ["TEXT", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "70ffae558dc19e36", "87d41e143bf92951"],
  ["INTEGER", "0", "a88b87ff7f7a1ff3", "edf09ccafbb607c4"],
  ["INTEGER", "-42", "0ca4d59d9d196727", "92825cf4b5196085"],
  ["BIGINT", "9007199254740993", "9130f38daa27112c", "4009e0d0fe021f3e"],
  ["REAL", "1.5", "14d8d8bbc40954ed", "13862d4e6228a647"],
  ["DOUBLE PRECISION", "-0.1", "22ae970e7601218a", "a8ad3cc95afb1bff"],
  ["DATE", "'2024-02-29'", "6029594640e25c2c", "9d61b0d8e55980a4"],
  ["TIMESTAMP", "'2024-02-29 23:59:59'", "ff633d1571bb2485", "09089fd06462a877"],
];

async function printed(command, db, policy, key = SHORT_KEY) {
  const { status, stdout, stderr } = await run([...command, "--json", "--db", db, "--policy", writePolicy(policy)], {
    env: { MCP_PSEUDONYM_KEY: key },
  });
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

function releasedFormats(engine) {
  test("fingerprints are those of the release", async () => {
    const db = await engine.write(SCHEMA + engine.schema);
    const roles = Object.entries({ ...ROLES, ...engine.roles }).map(([name, tables]) => [name, { tables }]);
    const listed = await printed(["check"], db, { roles: Object.fromEntries(roles) });
    const fingerprints = Object.fromEntries(listed.roles.map(({ role, fingerprint }) => [role, fingerprint]));
    expect(fingerprints).toEqual(engine.fingerprints);
    expect((await printed(["check"], db, OPEN_FORM)).roles[0].fingerprint).toEqual(engine.openForm);
  });

  test.each([
    ["shorter", SHORT_KEY, 2],
    ["longer", LONG_KEY, 3],
  ])("pseudonyms are those of the release, under a key %s than 64 bytes", async (_, key, place) => {
    const cases = [...PSEUDONYMS_ON_BOTH, ...engine.pseudonyms];
    const db = await engine.write(`CREATE TABLE t (${cases.map(([type], at) => `c${at} ${type}`)});
      INSERT INTO t VALUES (${cases.map(([, value]) => value)})`);
    const masks = Object.fromEntries(cases.map((_, at) => [`c${at}`, "pseudonym"]));
    const { data } = await printed(["query", "SELECT * FROM t"], db, { tables: { t: { masks } } }, key);
    const found = cases.map(([type, value], at) => [type, value, data.rows[0][at]]);
    expect(found).toEqual(cases.map((each) => [each[0], each[1], each[place]]));
  });
}

describe("SQLite", () => releasedFormats(SQLITE));
describePostgres("PostgreSQL", () => releasedFormats(POSTGRES));

// Owners keep logs for years. These lines were made in Python, from the format in docs/audit.md and under the short key:
// a line from before the chain, two writers that raced, a torn line, and a writer that names its own previous line.
const CHAINED_LOG = `{"timestamp":"2026-03-01T10:00:00.000Z","tool":"query","decision":"allowed"}
{"timestamp":"2026-03-01T10:00:01.000Z","tool":"query","decision":"allowed","columns":["Zoë.名前"],"variables":{"tenant":"7"},"chain":{"key":"db8a5eac","writer":"00000000000000aa","after":["6d7f63401857e812e547214d6c571653"]},"hash":"d959e15becf191c0128419e1d6d5e7c5"}
{"timestamp":"2026-03-01T10:00:01.000Z","tool":"query","decision":"allowed","chain":{"key":"db8a5eac","writer":"00000000000000bb","after":["6d7f63401857e812e547214d6c571653"]},"hash":"e98692d4e693300ba05085137f81577a"}
{"timestamp":"2026-03-01T10:0
{"timestamp":"2026-03-01T10:00:03.000Z","tool":"query","decision":"allowed","chain":{"key":"db8a5eac","writer":"00000000000000bb","after":["6d7f63401857e812e547214d6c571653","d959e15becf191c0128419e1d6d5e7c5","e98692d4e693300ba05085137f81577a","5d1f60dbea9bcf43fe542868b83561f1"]},"hash":"acfd682b0848d0e599f18baa75e70870"}
{"timestamp":"2026-03-01T10:00:04.000Z","tool":"query","decision":"allowed","chain":{"key":"db8a5eac","writer":"00000000000000aa","after":["5d1f60dbea9bcf43fe542868b83561f1","acfd682b0848d0e599f18baa75e70870"],"own":"d959e15becf191c0128419e1d6d5e7c5","since":"2026-03-01T10:00:00.000Z"},"hash":"cdaf605a5c853b7c4f35c8c6680d0026"}
`;

test("a chained log in the documented format verifies", async () => {
  const [log, key] = [join(tempFolder(), "audit.log"), join(tempFolder(), "audit.key")];
  writeFileSync(log, CHAINED_LOG);
  writeFileSync(key, SHORT_KEY);
  const { stdout } = await run(["audit", "--verify", log, "--key-file", key, "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({
    verified: true,
    files: [{ chained: 4, unchained: 1, last_hash: "cdaf605a5c853b7c4f35c8c6680d0026" }],
    torn: [{ line: 4 }],
  });
});
