import { beforeAll, describe, expect, test } from "vitest";
import { hashOf, tokenFileOf, updateTokens } from "../../../src/mcp/http/token-file.ts";
import { ERAS } from "../../support/command.ts";
import { writeSqlite } from "../../support/files.ts";
import { connectHttp, serve } from "../../support/http.ts";
import { describePostgres, writePostgres } from "../../support/postgres.ts";

const numbers = (count) => Array.from({ length: count }, (_, at) => at + 1);
/** More than a SQLite worker keeps connections for. */
const TENANTS = numbers(70);
const NOTES = `
  CREATE TABLE notes (id INTEGER PRIMARY KEY, tenant INTEGER, title TEXT);
  INSERT INTO notes VALUES ${TENANTS.map((n) => `(${n}, ${n}, 'first ${n}'), (${n + 100}, ${n}, 'second ${n}')`)};
  CREATE TABLE plans (id INTEGER PRIMARY KEY);`;
const POLICY = {
  roles: {
    member: {
      tables: { notes: { public_columns: "all", rows: "tenant = :tenant" }, plans: { public_columns: "all" } },
    },
    guest: { tables: { notes: { public_columns: ["id"], rows: "tenant = :tenant" } } },
  },
};
const TITLES = "SELECT title FROM notes ORDER BY id";
const titlesOf = (tenant) => [[`first ${tenant}`], [`second ${tenant}`]];

describe("on SQLite", () => testTenants(writeSqlite));
describePostgres("on PostgreSQL", () => testTenants(writePostgres));

function testTenants(writeDatabase) {
  let server;

  beforeAll(async () => {
    server = await serve(POLICY, { db: await writeDatabase(NOTES) });
    const created_at = new Date().toISOString();
    // Each token is its own subject, as in member-7.
    const tokens = ["member", "guest"].flatMap((role) =>
      TENANTS.map((tenant) => {
        const subject = `${role}-${tenant}`;
        return { sha256: hashOf(subject), subject, role, variables: { tenant: String(tenant) }, created_at };
      }),
    );
    await updateTokens(tokenFileOf(server.policyFile), () => tokens);
  });

  test("fifty tenants at once see their own rows only, and two copies log one whole line for each call", async () => {
    const copies = [server, await serve(undefined, server)];
    const before = server.audit().length;
    const tenants = numbers(50);
    const clients = await Promise.all(
      tenants.map((n) => connectHttp(copies[n % 2].url, `member-${n}`, { era: Object.keys(ERAS)[n > 25 ? 1 : 0] })),
    );
    await Promise.all(
      tenants.map(async (tenant) => {
        const { call } = clients[tenant - 1];
        const [own, others, statistics] = await Promise.all([
          call("execute_safe_query", { query: TITLES }),
          call("execute_safe_query", { query: `SELECT id FROM notes WHERE tenant <> ${tenant}` }),
          call("get_table_statistics", { table: "notes" }),
        ]);
        expect(own.data.rows).toEqual(titlesOf(tenant));
        expect(others.data.rows).toEqual([]);
        expect(statistics.data.row_count).toBe(2);
        expect(statistics.data.columns[1]).toMatchObject({ min: tenant, max: tenant });
      }),
    );
    const lines = server.audit().slice(before);
    expect(lines.map(({ subject, role, decision }) => `${subject} ${role} ${decision}`).sort()).toEqual(
      tenants.flatMap((tenant) => Array(3).fill(`member-${tenant} member allowed`)).sort(),
    );
  });

  test("two roles with the same variables share neither rows nor schema", async () => {
    const [member, guest] = await Promise.all(["member-1", "guest-1"].map((token) => connectHttp(server.url, token)));
    const view = async ({ call }) => [
      (await call("execute_safe_query", { query: TITLES })).data.rows,
      (await call("inspect_schema")).data.tables.map(({ name }) => name),
    ];
    expect(await view(member)).toEqual([titlesOf(1), ["notes", "plans"]]);
    expect(await view(guest)).toEqual([[[null], [null]], ["notes"]]);
    expect(await view(member)).toEqual([titlesOf(1), ["notes", "plans"]]);
  });

  test("a tenant that comes back after many others still gets its own rows", async () => {
    for (const tenant of [...TENANTS, 1, 2]) {
      expect((await server.ask(`member-${tenant}`, TITLES)).rows).toEqual(titlesOf(tenant));
    }
  });
}
