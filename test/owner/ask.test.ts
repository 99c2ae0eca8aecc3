import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { CLI, run } from "../support/command.ts";
import { readAudit, writePolicy, writeSqlite } from "../support/files.ts";
import { SHOP, SHOP_POLICY } from "../support/shop.ts";

const API_KEY = "key-for-the-stand-in";
const db = writeSqlite(SHOP);

const message = (stop_reason, ...content) => ({ body: { type: "message", role: "assistant", stop_reason, content } });
const text = (text) => ({ type: "text", text });
const use = (name, input, id = name) => ({ type: "tool_use", id, name, input });
const select = (query, id) => use("execute_safe_query", { query }, id);
const fault = (status, message) => ({ status, body: { type: "error", error: { type: "api_error", message } } });
const ANSWER = message("end_turn", text("Ada did."));

/** Runs `ask` against a stand-in for the API, which gives `replies` in turn and then repeats the last. */
async function ask(replies, { args = [], env, policy = SHOP_POLICY } = {}) {
  const requests = [];
  const api = createServer(async (request, response) => {
    const { status = 200, body, hangsUp } = replies[requests.length] ?? replies.at(-1);
    requests.push({ headers: request.headers, ...(await json(request)) });
    response.writeHead(status, { "content-type": "application/json", "retry-after-ms": "1" });
    if (hangsUp) response.write(JSON.stringify(body).slice(0, 30), () => response.destroy());
    else response.end(JSON.stringify(body));
  });
  await once(api.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => api.close());
  const file = writePolicy(policy);
  const ran = await run(["ask", "Who spent the most?", "--policy", file, "--db", db, ...args], {
    env: { ANTHROPIC_API_KEY: API_KEY, ...env, ANTHROPIC_BASE_URL: `http://127.0.0.1:${api.address().port}` },
  });
  expect(ran.stdout + ran.stderr).not.toContain(API_KEY);
  return { ...ran, requests, audit: () => readAudit(join(dirname(file), "audit.log")) };
}

test("hands the model the tools, prints each call, and loops to the answer", async () => {
  const thinking = { type: "thinking", thinking: "", signature: "to be sent back" };
  const { status, stdout, stderr, requests, audit } = await ask(
    [
      message("tool_use", thinking, use("inspect_schema", { format: "compact" })),
      message("tool_use", select("SELECT *\n  FROM cards", "a"), select("SELECT * FROM customers", "b")),
      ANSWER,
    ],
    { args: ["--model", "another"] },
  );
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.not.stringContaining("server:") });
  expect(stdout.split("\n")).toEqual([
    '> inspect_schema  {"format":"compact"}',
    "  2 tables",
    "> execute_safe_query  SELECT * FROM cards",
    `  REFUSED: Table "cards" is restricted by the owner's policy.`,
    "> execute_safe_query  SELECT * FROM customers",
    "  3 rows; 1 column masked",
    "",
    "Ada did.",
    "",
  ]);
  const last = requests.at(-1);
  expect(Object.values(last.headers).join()).toContain(API_KEY);
  expect(last).toMatchObject({ model: "another", system: expect.stringContaining("SQLite") });
  expect(last.tools.find(({ name }) => name === "execute_safe_query").input_schema.required).toEqual(["query"]);
  expect(last.messages[1].content[0]).toEqual(thinking);
  expect(last.messages.at(-1).content).toMatchObject([
    { type: "tool_result", tool_use_id: "a", is_error: true, content: expect.stringContaining("Answer without it") },
    { type: "tool_result", tool_use_id: "b", is_error: false, content: expect.stringContaining("Leeds") },
  ]);
  expect(JSON.stringify(requests)).not.toContain("SECRET");
  expect(audit().map(({ decision }) => decision)).toEqual(["allowed", "denied", "allowed"]);
});

test("basic tools, wrong arguments and unknown tools are summed up too; --verbose shows the log", async () => {
  const calls = [
    use("describe_table", { table_name: "orders" }),
    use("run_query", { sql: "DELETE FROM orders" }),
    use("run_query", {}),
    use("shell", {}),
  ];
  const { stdout, stderr } = await ask([message("tool_use", ...calls), ANSWER], {
    policy: { denied_tables: ["cards"] },
    args: ["--json", "--verbose"],
  });
  expect(JSON.parse(stdout)).toMatchObject({
    calls: [
      { tool: "describe_table", refused: false, summary: "3 columns" },
      { refused: true, summary: "Only a read-only SELECT is allowed." },
      { refused: true, summary: expect.stringContaining("Invalid arguments") },
      { refused: true, summary: expect.stringContaining("no such tool") },
    ],
    answer: "Ada did.",
    failure: null,
  });
  expect(stderr).toContain("server: warning: This policy is in the open form");
});

test("rides out a short overload, and the answer cannot drive the terminal", async () => {
  const { status, stdout } = await ask([fault(529, "Overloaded"), message("end_turn", text("\x1b[2Jone\ntwo"))]);
  expect({ status, stdout }).toEqual({ status: 0, stdout: "\\u001b[2Jone\ntwo\n" });
});

test.each([
  ["a lasting overload", fault(529, "Overloaded"), 1, "overloaded", 4],
  ["a bad key", fault(401, "invalid x-api-key"), 2, "rejected the key in ANTHROPIC_API_KEY", 1],
  ["an unknown model", fault(404, "model"), 2, "--model", 1],
  ["an error that quotes the key", fault(400, `No credit on ${API_KEY}`), 1, "400: No credit on ***", 1],
  ["a dropped connection", { ...ANSWER, hangsUp: true }, 1, "Anthropic API", undefined],
  ["a reply that is no message", { body: {} }, 1, "not a message", 1],
  ["a model that declines", message("refusal"), 1, "declined", 1],
  ["a model that never answers", message("tool_use", select("SELECT 1")), 1, "No answer within 3 turns", 3],
])("%s ends with a message", async (_, reply, expectedStatus, cause, attempts) => {
  const { status, stderr, requests } = await ask([reply], { args: ["--max-turns", "3"] });
  expect(stderr).toContain(cause);
  expect(stderr).not.toContain("    at ");
  expect(status).toBe(expectedStatus);
  if (attempts) expect(requests).toHaveLength(attempts);
});

test("a reply that was cut off is called incomplete, and its half-written call does not run", async () => {
  const { status, stdout, stderr, audit } = await ask([message("max_tokens", text("It was"), select("SELECT 1"))]);
  expect({ status, stdout, calls: audit() }).toEqual({ status: 1, stdout: "It was\n", calls: [] });
  expect(stderr).toContain("cut off");
});

test.each([
  ["no key", { env: { ANTHROPIC_API_KEY: "" } }, "needs an Anthropic API key in ANTHROPIC_API_KEY"],
  ["a broken policy", { policy: { tables: { custmers: {} } } }, 'Did you mean "customers"'],
  [
    "a policy that reads the API key, which the server never gets,",
    { policy: { pseudonym_key_file: `\${ANTHROPIC_API_KEY}`, tables: { cards: { masks: { id: "pseudonym" } } } } },
    "ANTHROPIC_API_KEY is not set",
  ],
])("%s stops it before any request", async (_, options, cause) => {
  const { status, stderr, requests } = await ask([ANSWER], options);
  expect({ status, requests }).toEqual({ status: 2, requests: [] });
  expect(stderr).toContain(cause);
});

test("only `ask` loads the Anthropic SDK", () => {
  const reached = new Set([CLI]);
  const loaders = [];
  for (const file of reached) {
    const source = readFileSync(file, "utf8");
    if (source.includes('from "@anthropic-ai/sdk"')) loaders.push(file);
    for (const [, name] of source.matchAll(/"\.\/([\w.-]+-[\w-]{8}\.js)"/g)) {
      if (!name.startsWith("ask-")) reached.add(join(dirname(CLI), name));
    }
  }
  expect([...reached].join()).toContain("serve-stdio");
  expect(loaders).toEqual([]);
});
