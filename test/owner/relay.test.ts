import { expect, test } from "vitest";
import { connect, ERAS, run } from "../support/command.ts";
import { serve, TEAM_POLICY } from "../support/http.ts";

const server = await serve(TEAM_POLICY);
const token = await server.token("bob", "--role", "customer", "--var", "customer=2");

test.each(Object.keys(ERAS))("a %s client reaches the remote server, under the token's role", async (era) => {
  const { client, call } = await connect(["relay", server.url, "--token-env", "T"], { env: { T: token }, era });
  expect(client.getInstructions()).toContain("SQLite");
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("inspect_schema");
  expect((await call("execute_safe_query", { query: "SELECT id FROM orders" })).data.rows).toEqual([[3]]);
  expect((await call("execute_safe_query", { query: "DELETE FROM orders" })).error.code).toBe("QUERY_REJECTED");
  expect(server.audit().at(-1)).toMatchObject({ subject: "bob", role: "customer" });
});

test("ends with its input", async () => {
  const ran = await run(["relay", server.url], { env: { PRIVATE_DB_MCP_TOKEN: token } });
  expect(ran).toEqual({ status: 0, stdout: "", stderr: "" });
});

test.each([
  ["", "holds no token"],
  ["SECRET\nSECRET", "holds no token"],
  [`\${TEAM_TOKEN}`, "TEAM_TOKEN is not set"],
  ["SECRET", "cannot connect"],
])("the token %j is turned down, and not repeated", async (PRIVATE_DB_MCP_TOKEN, cause) => {
  const { status, stderr } = await run(["relay", server.url], { env: { PRIVATE_DB_MCP_TOKEN } });
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining(cause) });
  expect(stderr).not.toContain("SECRET");
});
