import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { postgres } from "../../../src/engines/postgres/descriptor.ts";
import { Connector } from "../../../src/engines/postgres/wire/connect/connector.ts";
import { IGNORED, KEYWORDS, VARIABLES } from "../../../src/engines/postgres/wire/connect/keywords.ts";
import { readParameters } from "../../../src/engines/postgres/wire/connect/parameters.ts";
import { serversOf } from "../../../src/engines/postgres/wire/connect/servers.ts";
import { ConfigError } from "../../../src/errors.ts";
import { usePgEnvironment } from "../../support/environment.ts";

// Nothing here connects.

test.each([
  ["postgres://a%40b:p+%2F:x@h:1/d%2Fb", {}, { user: "a@b", password: "p+/:x", host: "h", port: "1", dbname: "d/b" }],
  ["postgres://me:100%@h/d\n", {}, { password: "100%", dbname: "d" }],
  ["postgres://h?password=a+b%3D=", {}, { password: "a+b==" }],
  ["postgres://%2Frun%2Fpg/d", {}, { host: "/run/pg" }],
  ["postgres://[::1]:1,h,[fe80::1%25lo]:3/d", {}, { host: "::1,h,fe80::1%lo", port: "1,,3" }],
  ["postgres://u@h:1/d?dbname=e&host=i&port=2&user=v", {}, { dbname: "e", host: "i", port: "2", user: "v" }],
  ["postgres://h?sslmode=disable&sslmode=require", {}, { sslmode: "require" }],
  ["postgres://h/d", { PGHOST: "i", PGPORT: "2", PGSSLMODE: "" }, { host: "h", port: "2", sslmode: "prefer" }],
  ["postgres://h?gssencmode=disable", { PGGSSENCMODE: "require" }, { gssencmode: "disable" }],
  ["postgres://h?options=-c+a%3Db%2B1", {}, { options: "-c a=b+1" }],
  ["postgres://h?options=-c%20TimeZone%3DEtc/GMT+5", {}, { options: "-c TimeZone=Etc/GMT+5" }],
  ["postgres://h?ssl_min_protocol_version=tlsv1.3", {}, { ssl_min_protocol_version: "TLSv1.3" }],
  ["postgres://h/d?pgbouncer=true&connection_limit=1&schema=app&supa=base-pooler.x", {}, { dbname: "d" }],
])("%j with %j gives %j", (url, env, expected) => expect(readParameters(url, env)).toMatchObject(expected));

test.each([
  ["ssl=true", {}, "verify-full"],
  ["ssl=1", { PGSSLMODE: "disable" }, "verify-full"],
  ["ssl=true", { PGSSLMODE: "require" }, "require"],
  ["ssl=true&sslmode=require", {}, "require"],
  ["ssl=no-verify", {}, "require"],
  ["ssl=require", { PGSSLMODE: "verify-full" }, "verify-full"],
  ["ssl=false", {}, "prefer"],
  ["requiressl=1", {}, "require"],
  ["", { PGREQUIRESSL: "1" }, "require"],
  ["", { PGREQUIRESSL: "1", PGSSLMODE: "allow" }, "allow"],
  ["sslrootcert=system&sslmode=require", {}, "verify-full"],
  ["sslnegotiation=direct", {}, "require"],
])("?%s with %j means sslmode=%s", (query, env, sslmode) =>
  expect(readParameters(`postgres://h?${query}`, env).sslmode).toBe(sslmode),
);

test.each([
  ["sslMode=verify-full", 'unknown parameter "sslMode". Did you mean "sslmode"?'],
  ["password=x&sslMode=verify-full", 'Parameter 2 of the database URL is unknown. Did you mean "sslmode"?'],
  ["password=x&SECRET=y", "write & as %26"],
  ["pass:SECRET", "Parameter 1"],
  ["constructor=1", "unknown parameter"],
  ["password=x&SECRET", "ambiguous"],
  ["password=SECRET%ff", "not text in UTF-8"],
  ["user=a%00options%00SECRET", "not text in UTF-8"],
  ["sslmode=", "sslmode must be one of"],
  ["sslmode=SECRET&ssl=true", "sslmode must be one of"],
  ...["ssl", "sslmode", "channel_binding", "target_session_attrs", "sslsni", "ssl_max_protocol_version"].map((name) => [
    `${name}=SECRET`,
    `${name} must be one of`,
  ]),
  ...["SECRET", "md5,md5", "md5,!none", "!md5,none", "md5,"].map((list) => [`require_auth=${list}`, "must list"]),
  ["require_auth=gss", "leaves only gss"],
  ["connect_timeout=SECRET", "connect_timeout must be a number"],
  ...["SECRET", "0", "65536", "0x10"].map((port) => [`port=${port}`, "port must be a number"]),
  ["host=a,b&port=1,2,3", "lists of one length"],
  ["host=a,b&hostaddr=127.0.0.1", "lists of one length"],
  ["hostaddr=SECRET", "hostaddr must be an IP address"],
  ["host=@SECRET", "abstract socket"],
  ["ssl_max_protocol_version=TLSv1.1", "below its minimum"],
  ["sslnegotiation=direct&sslmode=allow", "needs sslmode=require"],
  ["gssencmode=require", "no Kerberos"],
  ["sslcertmode=require", "sslcertmode must be"],
  ["min_protocol_version=3.2", "min_protocol_version must be"],
  ["replication=database", "replication must be"],
  ["sslaccept=strict", "write sslmode=verify-full"],
  ...["service", "requirepeer", "sslkeylogfile", "scram_client_key", "oauth_client_secret"].map((name) => [
    `${name}=SECRET`,
    `${name} is not supported`,
  ]),
])("?%s is refused: %s", (query, cause) => {
  usePgEnvironment();
  const read = () => new Connector({ address: `postgres://me:SECRET@h/d?${query}` });
  expect(read).toThrow(ConfigError);
  expect(read).toThrow(cause);
  expect(read).toThrow(/^(?!.*SECRET)/s);
});

test.each(["PGSERVICE", "PGREQUIREPEER", "PGGSSENCMODE", "PGCHANNELBINDING", "PGSSLCERTMODE"])(
  "a refusal names the variable %s",
  (name) => expect(() => readParameters("postgres://h", { [name]: "x" })).toThrow(name),
);

test("load_balance_hosts=random changes the order, and keeps each host with its port", () => {
  const orderOf = (query) =>
    serversOf(readParameters(`postgres://a:1,b:2?${query}`, {}))
      .map(({ host, port }) => host + port)
      .join();
  const orders = (query) => new Set(Array.from({ length: 100 }, () => orderOf(query)));
  expect(orders("")).toEqual(new Set(["a1,b2"]));
  expect(orders("load_balance_hosts=random")).toEqual(new Set(["a1,b2", "b2,a1"]));
});

test("`connect` forwards the variables that are read, and no others", () => {
  const forwarded = ["PGOPTIONS", "PGTZ", "PGCONNECT_TIMEOUT", "PGREQUIREAUTH", "PGSSLCRL", "PGSERVICE"];
  const names = [...forwarded, "PGDATA", "PGHOSTS", "MY_PGHOST"];
  const { environment } = postgres.signIn("postgres://host/db");
  expect(names.filter((name) => environment.test(name))).toEqual(forwarded);
});

test("the manual names every parameter, and every variable that is not PG and its parameter's name", () => {
  const page = readFileSync(new URL("../../../docs/postgresql-connection.md", import.meta.url), "utf8");
  const regular = [...KEYWORDS.keys()].map((name) => `PG${name.replaceAll("_", "").toUpperCase()}`);
  const names = [...KEYWORDS.keys(), ...IGNORED, ...VARIABLES.filter((name) => !regular.includes(name))];
  expect(names.filter((name) => !new RegExp(`\`${name}[\`=]`).test(page))).toEqual([]);
});
