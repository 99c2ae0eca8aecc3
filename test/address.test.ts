import { expect, test } from "vitest";
import { withoutPassword } from "../src/address.ts";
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
  "postgres://db?password=SEC@RET",
  "postgres://db/shop?password=pa#SECRET",
])("%s is refused, since a part of its password could be kept", (url) => {
  expect(() => withoutPassword(url)).toThrow(/^The database URL is ambiguous\. (?!.*SECRET)/);
  expect(() => databaseName(url, ".")).toThrow("ambiguous");
});

test.each(["/data/me:pa@ss.db", "postgres://", "postgres://[::1]/shop", "postgres://%2Frun%2Fpostgresql/shop"])(
  "%s holds no password, and stays as it is",
  (address) => expect(withoutPassword(address)).toBe(address),
);
