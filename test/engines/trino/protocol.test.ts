import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { StatementFailed } from "../../../src/engines/trino/wire/client.ts";
import { readPage } from "../../../src/engines/trino/wire/page.ts";
import { bounds, COLUMNS, clientOf, failureOf, mockCoordinator, status } from "./mock-coordinator.ts";

const POST = "POST /v1/statement";
const rows = (...numbers) => ({ columns: COLUMNS, data: numbers.map((number) => [number]) });
const read = (bytes) => ({ stats: { state: "RUNNING", physicalInputBytes: bytes } });
const failed = (errorName, message = "hidden") => ({ error: { message, errorName, errorType: "INTERNAL_ERROR" } });
const silence = () => {};
const until = (check) => vi.waitFor(check, { timeout: 60_000 });

async function mock(steps, options) {
  const server = await mockCoordinator(steps, options);
  const client = clientOf(server.address);
  return { ...server, client, run: (limits) => client.rows("SELECT 'é'", bounds(limits)) };
}

async function expectUnavailable(work, cause) {
  const { code, message, details } = await failureOf(work);
  expect({ code, forOwner: details?.forOwner }).toEqual({
    code: "DATABASE_UNAVAILABLE",
    forOwner: expect.stringMatching(cause),
  });
  expect(message + details.hint).not.toMatch(/127\.0|http/);
  expect(details.forOwner).not.toContain("hidden");
}

describe("paging", () => {
  test("follows nextUri through empty pages, whatever the state says", async () => {
    const finished = { stats: { state: "FINISHED", physicalInputBytes: 0 } };
    const { run, client, calls } = await mock([{}, {}, rows(), rows(1, 2), finished, rows(), rows(3), {}]);
    expect(await run()).toEqual([[1], [2], [3]]);
    await client.close();
    expect(calls()).toEqual([POST, ...[1, 2, 3, 4, 5, 6, 7].map((page) => `GET /page/${page}`)]);
  });

  test("takes rows from the reply to the POST", async () => {
    expect(await (await mock([rows(1)])).run()).toEqual([[1]]);
  });

  test("asks for no page before the last one's rows are handed over", async () => {
    const { client, seen } = await mock([rows(1), rows(2), rows(3)]);
    const statement = await client.start("", bounds());
    expect(statement.fields).toEqual([{ name: "n", type: { base: "bigint", sizes: [], parts: [] } }]);
    await statement.read(([number]) => {
      expect(seen).toHaveLength(number);
      return true;
    });
  });

  test("sends its limits, a catalog that does not exist, and no schema or path, even when told to", async () => {
    const setting = (response, send) => {
      for (const name of ["Catalog", "Schema", "Path", "Session"]) response.setHeader(`X-Trino-Set-${name}`, "a=b");
      send({ nextUri: undefined });
    };
    const { run, seen } = await mock([setting, rows()]);
    await run();
    await run({ maxScanMb: 2, prepared: "SELECT 'a,b=+é', ?" });
    const sent = Object.entries(seen[1].headers).filter(([name]) => /trino|authorization/.test(name));
    expect(Object.fromEntries(sent)).toEqual({
      "x-trino-user": "me",
      "x-trino-catalog": "private_db_mcp_has_no_default_catalog",
      "x-trino-source": "private-db-mcp",
      "x-trino-client-capabilities": "PARAMETRIC_DATETIME",
      "x-trino-session": expect.stringMatching(/^query_max_run_time=\d+ms,query_max_scan_physical_bytes=2097152B$/),
      "x-trino-prepared-statement": "q=SELECT%20'a%2Cb%3D%2B%C3%A9'%2C%20%3F",
    });
    expect(seen[1].body).toBe("SELECT 'é'");
  });

  test("keeps every digit of an integer, and leaves text and floats alone", () => {
    const dataOf = (row) =>
      readPage(`{"id":"q","stats":{"state":"","physicalInputBytes":0},"data":[${row}]}`, "").data[0];
    const row = String.raw`[9007199254740991,9007199254740993,"\\",{"k":-9223372036854775808},"\",9007199254740993,",0.12345678901234567,1.0E17]`;
    expect(dataOf(row)).toEqual([
      9007199254740991,
      "9007199254740993",
      "\\",
      { k: "-9223372036854775808" },
      '",9007199254740993,',
      0.12345678901234566,
      1e17,
    ]);
    expect(dataOf(`["${"\\n".repeat(6_000_000)}",9007199254740993]`)[1]).toBe("9007199254740993");
  });

  test("does not keep an idle process alive", async () => {
    const { address } = await mockCoordinator([{}, rows(1)]);
    const script = `
      import { TrinoClient } from "./src/engines/trino/wire/client.ts";
      import { Deadline } from "./src/guard/deadline.ts";
      await Deadline.within(100_000, (deadline) => new TrinoClient({ address: process.argv[1] }).rows("", { deadline }));
      setImmediate(() => process.stdout.write(process.getActiveResourcesInfo().join()));`;
    const options = ["--import=tsx", "--input-type=module", "-e", script, address];
    expect((await promisify(execFile)(process.execPath, options)).stdout).not.toMatch(/TCP|Timeout/);
  });
});

describe("retries", () => {
  test.each([429, 502, 503, 504])("repeats a POST and a GET after %i", async (code) => {
    const { run, calls } = await mock([status(code), rows(1), status(code, { "Retry-After": "0" }), rows(2)]);
    expect(await run()).toEqual([[1], [2]]);
    expect(calls()).toEqual([POST, POST, "GET /page/1", "GET /page/1"]);
  });

  test.each([
    [429, "3600"],
    [429, new Date(Date.now() + 3_600_000).toUTCString()],
    [503, "3600"],
  ])("gives up at once when %i asks for a wait past the deadline", async (code, wait) => {
    const { run, calls } = await mock([status(code, { "Retry-After": wait }), rows(1)]);
    await expectUnavailable(run(), `HTTP ${code}`);
    expect(calls()).toEqual([POST]);
  });

  test("can be cancelled during a wait", async () => {
    const caller = new AbortController();
    const { run, calls } = await mock([{}, status(429, { "Retry-After": "3600" }), rows(1)]);
    const failure = failureOf(run({ limitMs: 10_000_000, signal: caller.signal }));
    await until(() => expect(calls()).toHaveLength(2));
    caller.abort();
    expect((await failure).message).toMatch(/cancelled/);
    await until(() => expect(calls()).toEqual([POST, "GET /page/1", "DELETE /page/1"]));
  });

  test("gives up on a gateway that stays down", async () => {
    const { run, seen } = await mock(Array(20).fill(status(503)));
    await expectUnavailable(run(), "HTTP 503");
    expect(seen).toHaveLength(10);
  });

  const cut = (response) => response.writeHead(200).write('{"data":[["hidden', () => response.destroy());

  test("asks again for a page that was cut off, and has each row once", async () => {
    const { run, calls } = await mock([rows(1), cut, rows(2)]);
    expect(await run()).toEqual([[1], [2]]);
    expect(calls()).toEqual([POST, "GET /page/1", "GET /page/1"]);
  });

  test("gives up on a page that is always cut off", async () => {
    await expectUnavailable((await mock([rows(1), cut, cut, cut, rows(2)])).run(), "connection to .* failed");
  });
});

describe("faults", () => {
  test.each([
    ["half of the JSON", (response) => response.end('{"data":[["hidden"'), "cut short"],
    ["an empty body", status(200), "cut short"],
    ["a proxy's own JSON", (response) => response.end('{"message":"hidden"}'), "not in Trino's protocol"],
    ["spooled data", { data: { segments: [] } }, "not in Trino's protocol"],
    ["a 500", (response) => response.writeHead(500).end("hidden"), "HTTP 500"],
    ["a 401", status(401), "password or token"],
    ["a 403", status(403), "may not sign in"],
    ["a 404", status(404), "forgotten the query"],
  ])("%s in mid-result is no answer, and cancels the query", async (_, step, cause) => {
    const { run, client, calls } = await mock([rows(1), step, rows(2)]);
    await expectUnavailable(run(), cause);
    await client.close();
    expect(calls()).toEqual([POST, "GET /page/1", "DELETE /page/1"]);
  });

  test("a failure without a cause, or rows without columns, are no answer", async () => {
    const stats = { state: "FAILED", physicalInputBytes: 0 };
    await expectUnavailable((await mock([rows(1), { stats }])).run(), "no cause");
    await expectUnavailable((await mock([{ data: [[1]] }, rows(2)])).run(), "without their columns");
  });

  test("an error after some rows fails the whole read", async () => {
    const failure = await failureOf((await mock([rows(1), failed("REMOTE_TASK_ERROR")])).run());
    expect(failure).toBeInstanceOf(StatementFailed);
    expect(failure).toMatchObject({ message: "hidden", errorName: "REMOTE_TASK_ERROR", errorType: "INTERNAL_ERROR" });
  });

  test("a server that is down", async () => {
    const { run, stop } = await mock([]);
    stop();
    await expectUnavailable(run(), "ECONNREFUSED");
  });

  test.each([301, 302, 307, 308])("a %i is not followed", async (code) => {
    const other = await mockCoordinator([rows(1)]);
    const { run } = await mock([status(code, { Location: `${other.origin}/v1/statement` })]);
    await expectUnavailable(run(), "Redirects are not followed");
    expect(other.seen).toEqual([]);
  });

  test("a page that is too large is dropped", async () => {
    const { run, client, calls } = await mock([{}, (response) => response.end(Buffer.alloc(129 * 2 ** 20, " ")), {}]);
    expect(await failureOf(run())).toMatchObject({ code: "RESOURCE_LIMIT", message: expect.stringMatching("128 MB") });
    await client.close();
    expect(calls().at(-1)).toBe("DELETE /page/1");
  });
});

describe("limits", () => {
  const CAP = "The query was stopped because it reads more data than the limit of 1 MB (max_scan_mb).";

  test("a page past the scan cap gives no rows, and cancels the query", async () => {
    const { client, calls } = await mock([rows(), { ...rows(1), ...read(2 ** 20 + 1) }, {}]);
    const onRow = vi.fn(() => false);
    const statement = await client.start("", bounds({ maxScanMb: 1 }));
    expect(await failureOf(statement.read(onRow))).toMatchObject({ code: "RESOURCE_LIMIT", message: CAP });
    expect(onRow).not.toHaveBeenCalled();
    await client.close();
    expect(calls().at(-1)).toBe("DELETE /page/2");
  });

  test("the last page counts too", async () => {
    expect(await (await mock([rows(1), read(2 ** 20)])).run({ maxScanMb: 1 })).toEqual([[1]]);
    expect((await failureOf((await mock([rows(1), read(2 ** 20 + 1)])).run({ maxScanMb: 1 }))).message).toBe(CAP);
  });

  test.each([
    [failed("EXCEEDED_SCAN_LIMIT", "Exceeded scan limit of 1048576B"), CAP],
    [failed("EXCEEDED_SCAN_LIMIT", "Exceeded scan limit of 5kB"), "than the cluster's limit"],
    [failed("EXCEEDED_TIME_LIMIT"), "time limit of 100000 ms"],
  ])("the cluster's %j is a refusal", async (page, message) => {
    const failure = await failureOf((await mock([page])).run({ maxScanMb: 1 }));
    expect(failure).toMatchObject({ code: "RESOURCE_LIMIT", message: expect.stringContaining(message) });
  });
});

describe("cancelling", () => {
  test("when the reader has enough, or throws", async () => {
    const { client, calls } = await mock([rows(1, 2), rows(1, 2), {}]);
    const onRow = vi.fn(() => false);
    await (await client.start("", bounds())).read(onRow);
    expect(onRow).toHaveBeenCalledTimes(1);
    await expect((await client.start("", bounds())).read(() => JSON.parse("{"))).rejects.toThrow(SyntaxError);
    await client.close();
    expect(calls().sort()).toEqual(["DELETE /page/1", "DELETE /page/2", POST, POST]);
  });

  test("before the start, nothing is sent", async () => {
    const { run, seen } = await mock([rows(1)]);
    expect((await failureOf(run({ signal: AbortSignal.abort() }))).message).toMatch(/cancelled/);
    expect(seen).toEqual([]);
  });

  test("while the POST is in flight", async () => {
    const caller = new AbortController();
    let reply;
    const hold = (_, send) => {
      reply = send;
      caller.abort();
    };
    const { run, calls } = await mock([hold, {}]);
    expect((await failureOf(run({ signal: caller.signal }))).message).toMatch(/cancelled/);
    reply({});
    await until(() => expect(calls()).toEqual([POST, "DELETE /page/1"]));
  });

  test("between start and read", async () => {
    const caller = new AbortController();
    const { client, calls } = await mock([rows(1), {}]);
    const statement = await client.start("", bounds({ signal: caller.signal }));
    caller.abort();
    await until(() => expect(calls()).toEqual([POST, "DELETE /page/1"]));
    expect((await failureOf(statement.read(() => true))).message).toMatch(/cancelled/);
  });

  test("a cancelled statement whose pages had all come gives no empty answer", async () => {
    const statement = await (await mock([rows(1)])).client.start("", bounds());
    statement.cancel();
    expect((await failureOf(statement.read(() => true))).message).toMatch(/cancelled/);
  });

  test("at the deadline, when the server is silent", async () => {
    const { run } = await mock([silence]);
    expect((await failureOf(run({ limitMs: 50 }))).message).toMatch("time limit of 50 ms");
  });

  test("on close, through a busy gateway", async () => {
    const { run, client, calls } = await mock([{}, silence, {}], { deletes: [status(503)] });
    const failure = failureOf(run());
    await until(() => expect(calls()).toHaveLength(2));
    await client.close();
    expect((await failure).message).toMatch(/cancelled/);
    expect(calls().slice(2)).toEqual(["DELETE /page/1", "DELETE /page/1"]);
    expect((await failureOf(run())).message).toMatch(/cancelled/);
  });

  test("close returns although a DELETE is never answered", async () => {
    const { client } = await mock([rows(1), {}], { deletes: [silence] });
    await client.start("", bounds());
    await client.close();
  });
});
