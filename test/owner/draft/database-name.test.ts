import { resolve } from "node:path";
import { expect, test } from "vitest";
import { databaseName } from "../../../src/owner/draft/render/database-name.ts";

test.each([
  ["postgres://ann:SECRET@db:5432/shop", "postgres://ann@db:5432/shop"],
  ["postgres://ann:SE@C:R?ET@db/shop", "postgres://ann@db/shop"],
  ["postgres://ann:SECRET@/shop?host=/run/postgresql", "postgres://ann@/shop?host=/run/postgresql"],
  ["postgresql://db/shop?password=SECRET&sslmode=require", "postgresql://db/shop?sslmode=require"],
  ["postgres://db/shop?user=ann&%70assword=SECRET&sslpassword=SECRET", "postgres://db/shop?user=ann"],
  ["postgres://db:5432/shop?user=ann@corp&password=SEC@RET", "postgres://db:5432/shop?user=ann@corp"],
  ["postgres://ann@db:5432/shop", "postgres://ann@db:5432/shop"],
])("%s is named without a password", (url, written) => {
  expect(databaseName(url, ".")).toEqual({ written, hadPassword: url !== written });
});

test("a file is named from the policy's folder", () => {
  expect(databaseName(resolve("data/a b.db"), resolve("config")).written).toBe("../data/a b.db");
});

test("a path that a policy would expand is refused", () => {
  expect(() => databaseName(resolve(`$\{HOME}.db`), resolve("."))).toThrow("environment variable");
});
