import { execFile, execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { statement } from "../../../src/engines/postgres/wire/client.ts";
import { openClient } from "../../../src/engines/postgres/wire/open-client.ts";
import { makeCertificates } from "../../support/certificates.ts";
import { usePgEnvironment } from "../../support/environment.ts";
import { atEnd, tempFolder } from "../../support/files.ts";
import { describePostgres, PASSWORD, runSql, startPostgres } from "../../support/postgres.ts";
import { freePort, POSTGRES_BIN } from "../../support/postgres-cluster.ts";

const SESSION = `SELECT json_build_object('user', current_user, 'database', current_database(),
  'socket', inet_client_addr() IS NULL, 'standby', pg_is_in_recovery(), 'tls', ssl, 'version', version,
  'zone', current_setting('TimeZone'), 'name', current_setting('application_name'),
  'memory', current_setting('work_mem'), 'dates', current_setting('DateStyle'))
  FROM pg_stat_ssl WHERE pid = pg_backend_pid()`;
const ACCESS = `local all tcp_only reject
  local all all scram-sha-256
  host replication all 127.0.0.1/32 scram-sha-256
  hostssl all certified 127.0.0.1/32 cert
  hostssl all plain_only 127.0.0.1/32 reject
  hostnossl all tls_only 127.0.0.1/32 reject
  host all trusted 127.0.0.1/32 trust
  host all clear 127.0.0.1/32 password
  host all all 127.0.0.1/32 md5`;
const ROLES = ["tcp_only", "certified", "plain_only", "tls_only", "trusted", "clear"];
const ACCOUNT = userInfo().username;
/** The versions of psql that first knew these. */
const NEWER = { require_auth: 16, PGREQUIREAUTH: 16, sslcertmode: 16, "=system": 16, sslcrldir: 14, "attrs=": 14 };

// In a case, {port}, {replica} and {closed} are ports, and {a.file} is one of `makeCertificates`. PGPORT is the
// cluster's, so that no default reaches another server. `~` holds the files of the home.
const TCP = "postgres://127.0.0.1/postgres";
const NAMED = "postgres://localhost/postgres?hostaddr=127.0.0.1";
const BOTH = "postgres://127.0.0.1:{closed},127.0.0.1:{port},127.0.0.1:{replica}/postgres";
const NO_PASSWORD = { PGPASSWORD: undefined };
const home = (files) => ({ "~": files });

const AS_IN_PSQL = [
  [TCP, {}, { tls: true, user: "postgres" }],
  [`${TCP}?dbname=template1&user=x&user=trusted`, {}, { database: "template1", user: "trusted" }],
  ["postgres://%2Ftmp/postgres?sslmode=require", {}, { socket: true, tls: false }],
  ["postgres:///postgres?host=/tmp&sslmode=verify-full", {}, { socket: true }],
  [TCP, { PGUSER: undefined, USER: undefined }, { user: ACCOUNT }],
  ["postgres://127.0.0.1", { PGUSER: "postgres" }, { database: "postgres" }],
  ["postgres://nowhere.invalid/postgres", { PGHOSTADDR: "127.0.0.1" }, { socket: false }],
  [TCP, { PGOPTIONS: "-c work_mem=7MB", PGTZ: "Asia/Tokyo" }, { memory: "7MB", zone: "Asia/Tokyo" }],
  [
    TCP,
    { PGAPPNAME: "a b", PGDATESTYLE: "ISO, DMY", PGTZ: "default" },
    { name: "a b", dates: "ISO, DMY", zone: "UTC" },
  ],
  [`${TCP}?application_name=a+b&options=-c%20TimeZone%3DEtc/GMT+5`, {}, { name: "a+b", zone: "Etc/GMT+5" }],
  [`${TCP}?keepalives=1&keepalives_idle=30&gssencmode=disable&connect_timeout=0`, {}, { tls: true }],

  [BOTH, {}, { standby: false }],
  [`${BOTH}?target_session_attrs=standby`, {}, { standby: true }],
  [`${BOTH}?target_session_attrs=read-only`, {}, { standby: true }],
  [`${BOTH}?target_session_attrs=prefer-standby`, {}, { standby: true }],
  [`${TCP}?target_session_attrs=prefer-standby`, {}, { standby: false }],
  [`${TCP}?host=127.0.0.1,127.0.0.1&port={replica},{port}&target_session_attrs=primary`, {}, { standby: false }],
  [`${TCP}?port={replica}`, { PGTARGETSESSIONATTRS: "read-write" }, /is not read-write/],
  [`${TCP}?target_session_attrs=read-write`, { PGOPTIONS: "-c default_transaction_read_only=on" }, /is not read-write/],
  [BOTH, { PGPASSWORD: "wrong" }, /password authentication failed[^;]*$/],

  [`${TCP}?channel_binding=require&sslmode=require`, {}, { tls: true }],
  [`${TCP}?sslmode=disable`, { PGCHANNELBINDING: "require" }, /channel_binding=require/],
  [`${TCP}?channel_binding=require&user=trusted`, {}, /channel_binding=require/],
  [`${TCP}?require_auth=scram-sha-256`, {}, { user: "postgres" }],
  [`${TCP}?require_auth=md5&user=hashed`, {}, { user: "hashed" }],
  [`${TCP}?require_auth=gss,password&user=clear`, {}, { user: "clear" }],
  [`${TCP}?require_auth=!password&user=trusted`, {}, { user: "trusted" }],
  [`${TCP}?user=clear`, { PGREQUIREAUTH: "!password" }, /"password", which require_auth/],
  [`${TCP}?require_auth=password&user=trusted`, {}, /"none", which require_auth/],

  [
    TCP,
    { ...NO_PASSWORD, ...home({ ".pgpass": `#*:*:*:*:no\n*:1:*:*:no\n127.0.0.1:*:*:postgres:${PASSWORD}\r\n` }) },
    {},
  ],
  [`${TCP}?passfile={~}/p&user=hashed`, { ...NO_PASSWORD, ...home({ p: `*:*:*:hash\\ed:\\${PASSWORD}:more` }) }, {}],
  [TCP, { ...NO_PASSWORD, ...home({ ".pgpass": `\\*:*:*:*:${PASSWORD}` }) }, /wants a password/],
  [`${TCP}?passfile={readable}`, NO_PASSWORD, /mode 600/],

  [`${TCP}?user=plain_only`, {}, { tls: false }],
  [`${TCP}?user=plain_only&sslmode=require`, {}, /rejects connection/],
  [`${TCP}?sslmode=allow`, {}, { tls: false }],
  [`${TCP}?sslmode=allow&user=tls_only`, {}, { tls: true }],
  [`${TCP}?ssl_max_protocol_version=TLSv1.2`, {}, { version: "TLSv1.2" }],
  [`${TCP}?sslmode=verify-ca&sslrootcert={ca.crt}`, {}, { tls: true }],
  [`${TCP}?sslmode=verify-ca`, {}, /needs sslrootcert/],
  [`${TCP}?sslmode=verify-full&sslrootcert={ca.crt}`, {}, /does not match/],
  [`${NAMED}&sslmode=verify-full&sslrootcert={ca.crt}`, {}, { tls: true }],
  [`${NAMED}&sslrootcert=system`, {}, /TLS failed/],
  [`${TCP}?sslmode=require&sslrootcert={ca.key}`, {}, /holds no CERTIFICATE/],
  [`${TCP}?sslmode=require`, home({ ".postgresql/root.crt": "{ca.crt}" }), { tls: true }],
  [`${TCP}?sslmode=require`, home({ ".postgresql/root.crt": "{other.crt}" }), /TLS failed/],
  [TCP, home({ ".postgresql/root.crt": "{other.crt}" }), { tls: false }],
  [`${TCP}?sslmode=require&sslrootcert={ca.crt}&sslcrl={clean.crl}`, {}, { tls: true }],
  [`${TCP}?sslmode=require&sslrootcert={ca.crt}`, { PGSSLCRL: "{revoked.crl}" }, /revoked/],
  [`${TCP}?sslmode=require&sslrootcert={ca.crt}&sslcrldir={crls}`, {}, /revoked/],
  [`${TCP}?sslmode=require&sslrootcert={ca.crt}`, home({ ".postgresql/root.crl": "{revoked.crl}" }), /revoked/],
  [`${TCP}?user=certified&sslcert={client.crt}&sslkey={client.key}`, {}, { user: "certified", tls: true }],
  [`${TCP}?user=certified&sslcert={client.crt}&sslkey={locked.key}&sslpassword=open%20sesame`, {}, { tls: true }],
  [`${TCP}?sslmode=require&sslcert={client.crt}&sslkey={locked.key}&sslpassword=x`, {}, /sslpassword/],
  [`${TCP}?sslmode=require&sslcert={client.crt}`, {}, /needs sslkey/],
  ...[
    ["", { tls: true }],
    ["&sslcertmode=disable", /valid client certificate/],
  ].map(([more, expected]) => [
    `${TCP}?user=certified&sslmode=require${more}`,
    home({ ".postgresql/postgresql.crt": "{client.crt}", ".postgresql/postgresql.key": "{client.key}" }),
    expected,
  ]),
];

/** psql has one socket folder built in, passes over a file that is missing, and knows no other driver's parameters. */
const OURS_ALONE = [
  ["postgres:///postgres?sslmode=require", {}, { socket: true, name: "private-db-mcp" }],
  ["postgres:///postgres", { ...NO_PASSWORD, ...home({ ".pgpass": `localhost:*:*:*:${PASSWORD}` }) }, { socket: true }],
  ["postgres:///postgres?user=tcp_only", {}, { socket: false }],
  ["postgres:///postgres?port={replica}", {}, { socket: false, standby: true }],
  [TCP, { PGUSER: undefined, USER: "trusted" }, { user: "trusted" }],
  [`${TCP}?sslmode=require&sslrootcert={missing}`, {}, /sslrootcert cannot be used/],
  [`${TCP}?sslrootcert={ca.crt}&sslcrl={missing}`, {}, /sslcrl cannot be used/],
  [`${TCP}?sslrootcert={ca.crt}&sslcrldir={~}`, {}, /holds no list/],
  [`${TCP}?sslmode=require&sslcrl={revoked.crl}`, {}, /need sslrootcert/],
  [`${NAMED}&ssl=true`, {}, /TLS failed/],
  [TCP, home({ ".postgresql/postgresql.crt": "{client.crt}" }), { tls: true }],
  [`${TCP}?options=-c+work_mem%3D7MB&schema=app&pgbouncer=true`, {}, { memory: "7MB" }],
];

describePostgres.skipIf(process.platform === "win32")("a connection", () => {
  let file;
  let ports;
  let psqlVersion;
  const psql = join(POSTGRES_BIN ?? "", "psql");
  beforeAll(async () => {
    psqlVersion = Number(/\d+/.exec(execFileSync(psql, ["--version"]))[0]);
    file = makeCertificates();
    writeFileSync(file("readable"), `*:*:*:*:${PASSWORD}`, { mode: 0o644 });
    const cluster = await startPostgres();
    const roles = [...new Set([...ROLES, ACCOUNT])].filter((role) => role !== "postgres");
    const create = (role) => `CREATE ROLE "${role}" LOGIN PASSWORD '${PASSWORD}';`;
    await runSql(
      cluster.urlOf("postgres"),
      `${roles.map(create).join("")} SET password_encryption = md5; ${create("hashed")}`,
    );
    const replica = await startPostgres({ primary: cluster });
    const copy = (name) => cluster.writePrivate(name, readFileSync(file(name)));
    cluster.configure({
      unix_socket_directories: "/tmp",
      hba_file: cluster.writePrivate("access", ACCESS),
      ssl: "on",
      ssl_key_file: copy("server.key"),
      ssl_cert_file: copy("server.crt"),
      ssl_ca_file: copy("ca.crt"),
    });
    await cluster.stop();
    await cluster.start();
    // A server that is killed leaves its socket behind.
    atEnd(() => cluster.stop());
    ports = { port: cluster.port, replica: replica.port, closed: await freePort() };
  });

  /** Sets the case's environment and home up, and returns its URL. */
  function prepare(url, { "~": files = {}, ...variables }) {
    const HOME = tempFolder();
    const fill = (text) =>
      text?.replaceAll(/\{(.*?)\}/g, (_, name) => (name === "~" ? HOME : (ports[name] ?? file(name))));
    mkdirSync(join(HOME, ".postgresql"));
    for (const [name, content] of Object.entries(files)) {
      if (content.startsWith("{")) copyFileSync(fill(content), join(HOME, name));
      else writeFileSync(join(HOME, name), content, { mode: 0o600 });
    }
    const all = { HOME, PGPORT: "{port}", PGUSER: "postgres", PGPASSWORD: PASSWORD, ...variables };
    usePgEnvironment(Object.fromEntries(Object.entries(all).map(([name, value]) => [name, fill(value)])));
    return fill(url);
  }

  async function ourSession(address) {
    const client = await openClient({ address });
    let session;
    await client.exchange(statement(SESSION, ([json]) => (session = JSON.parse(json))));
    await client.end();
    return session;
  }

  async function expectOurs(address, expected) {
    if (expected instanceof RegExp) await expect(ourSession(address)).rejects.toThrow(expected);
    else expect(await ourSession(address)).toMatchObject(expected);
  }

  describe("is made or refused as psql's is", () => {
    test.each(AS_IN_PSQL)("%s with %j", async (url, variables, expected) => {
      const address = prepare(url, variables);
      await expectOurs(address, expected);
      const written = url + Object.keys(variables);
      if (Object.entries(NEWER).some(([word, version]) => written.includes(word) && psqlVersion < version)) return;
      const theirs = promisify(execFile)(psql, ["-XAtw", "-c", SESSION, "-d", address]);
      if (expected instanceof RegExp) await expect(theirs).rejects.toMatchObject({ code: 2 });
      else expect(JSON.parse((await theirs).stdout)).toMatchObject(expected);
    });
  });

  describe("goes its own way", () => {
    test.each(OURS_ALONE)("%s with %j", (url, variables, expected) => expectOurs(prepare(url, variables), expected));
  });
});
