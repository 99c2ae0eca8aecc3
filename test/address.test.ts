import { expect, test } from "vitest";
import { withoutPassword } from "../src/address.ts";
import { toSettings } from "../src/gateway/settings.ts";
import { databaseName } from "../src/owner/draft/render/database-name.ts";

// `connect` calls the first, and `init` the second.
test.each([
  "postgres://me:pa/SECRET@db/shop",
  "postgres://me:12/SECRET@db/shop",
  "postgres://me:pa/x?SECRET@db/shop",
  "postgres://me:pa/x?a=SECRET@db/shop",
  "postgres://me:p@a/SECRET@db/shop",
  "postgres://me:12/x?a=SECRET@db/shop",
  "postgres://me:p@a/x?a=SECRET@db",
  "postgres://db:5432?password=SEC@RET",
  "postgres://db/shop?sslmode=require?password=SECRET",
  "postgres://db/shop&password=SECRET",
  "postgres://db;password=SECRET",
  "postgres://db/shop?password=pa&SECRET",
  "postgres://db/shop?password=pa&b=c#SECRET",
  "postgres://db/shop?sslmode=require#password=SECRET",
])("%s is refused, since a part of its password could be kept", (url) => {
  expect(() => withoutPassword(url)).toThrow(/^The database URL is ambiguous\. (?!.*SECRET)/);
  expect(() => databaseName(url, ".")).toThrow("ambiguous");
});

test.each(["/data/me:pa@ss.db", "postgres://", "postgres://[::1]/shop", "postgres://%2Frun%2Fpostgresql/shop"])(
  "%s holds no password, and stays as it is",
  (address) => expect(withoutPassword(address)).toBe(address),
);

test.each([
  ["postgres://db?user=me@corp.com&password=SEC@RET", "postgres://db?user=me@corp.com"],
  ["postgres://db/shop?password=pa#SECRET", "postgres://db/shop"],
  [
    "postgres://db?require_auth=password&scram_client_key=SECRET&oauth_client_secret=SECRET",
    "postgres://db?require_auth=password",
  ],
  ["postgres://db/shop?pgbouncer&password=SECRET", "postgres://db/shop?pgbouncer"],
  ["postgres://me:SECRET@db/shop?application_name=job#1", "postgres://me@db/shop?application_name=job#1"],
  ["postgres://me@corp:SECRET@db/shop?passfile=/home/me@corp/p", "postgres://me@corp@db/shop?passfile=/home/me@corp/p"],
])("%s becomes %s", (url, stripped) => expect(withoutPassword(url)).toBe(stripped));

test("each of a list of hosts has its own port", () => {
  expect(withoutPassword("postgres://me:SECRET@a:1,[::1]:2,c/shop")).toBe("postgres://me@a:1,[::1]:2,c/shop");
  expect(() => withoutPassword("postgres://me:1,a:SECRET/x")).toThrow("ambiguous");
});

test.each([
  "host=db user=me password=SECRET",
  "jdbc:postgresql://db/shop?user=me&password=SECRET",
  " postgres://me:SECRET@db/shop",
  '"postgres://me:SECRET@db/shop"',
])("%s is not taken for a file's name, and not quoted", (db) => {
  expect(() => toSettings({ policy: "policy.yaml", db, env: {} })).toThrow(/^The database is neither(?!.*SECRET)/);
});
