import { once } from "node:events";
import { createServer, request } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { expect } from "vitest";
import { CLEAN_ENV, ERAS, run } from "./command.ts";
import { atEnd, readAudit, writePolicy, writeSqlite } from "./files.ts";
import { spawnHttpServer } from "./http-process.ts";
import { SHOP, SHOP_POLICY } from "./shop.ts";

/** The shop, with a role that sees one customer's orders and one that sees only cities. */
export const TEAM_POLICY = {
  ...SHOP_POLICY,
  roles: {
    customer: { tables: { orders: { public_columns: "all", rows: "customer_id = :customer" } } },
    support: { tables: { customers: { public_columns: ["id", "city"] } } },
  },
};

export async function createToken(policyFile, subject, ...args) {
  const { status, stdout, stderr } = await run([
    "token",
    "create",
    "--policy",
    policyFile,
    "--subject",
    subject,
    ...args,
  ]);
  expect(status, stderr).toBe(0);
  return stdout.trim();
}

export function toolCall(query, id = 1) {
  return { jsonrpc: "2.0", id, method: "tools/call", params: { name: "execute_safe_query", arguments: { query } } };
}

/** The built server on a loopback port. It stops with the test file. */
export async function serve(
  policy,
  { db = writeSqlite(SHOP), policyFile = writePolicy(policy), env, address, args = [], launcher } = {},
) {
  const server = await spawnHttpServer(["--policy", policyFile, "--db", db, ...args], {
    env: { ...CLEAN_ENV, ...env },
    address,
    launcher,
  });
  atEnd(() => {
    // The second signal ends calls that a failed test left running.
    server.child.kill("SIGINT");
    return server.stop();
  });

  /** Not `fetch`, which does not let a test choose the Host. */
  const open = (token, { path = "/mcp", method = "POST", headers, signal } = {}) =>
    request(new URL(path, server.url), {
      method,
      signal,
      headers: {
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        ...(token && { authorization: `Bearer ${token}` }),
        ...headers,
      },
    });
  const send = (token, body, options) =>
    replyTo(open(token, options).end(typeof body === "object" ? JSON.stringify(body) : body));
  return {
    ...server,
    db,
    policyFile,
    open,
    send,
    token: (subject, ...args) => createToken(policyFile, subject, ...args),
    /** One query, as a 2025 client sends it. */
    ask: (token, query = "SELECT 1", options) => send(token, toolCall(query), options),
    get: (path, headers) => send(undefined, undefined, { path, method: "GET", headers }),
    audit: () => readAudit(join(dirname(policyFile), "audit.log")),
  };
}

export async function replyTo(outgoing) {
  const [response] = await once(outgoing, "response");
  const body = await text(response);
  const json = body ? JSON.parse(/^data: (.*)$/m.exec(body)?.[1] ?? body) : undefined;
  const reply = json?.result?.structuredContent;
  return { status: response.statusCode, headers: response.headers, body, json, reply, rows: reply?.data?.rows };
}

/** The SDK's client, over a real socket. */
export async function connectHttp(url, token, { era = "2025", authProvider } = {}) {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: ERAS[era] } });
  const options = authProvider ? { authProvider } : { requestInit: { headers: { authorization: `Bearer ${token}` } } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), options));
  atEnd(() => client.close());
  return {
    client,
    call: async (name, args = {}, options) =>
      (await client.callTool({ name, arguments: args }, options)).structuredContent,
  };
}

/** An identity provider on loopback. It publishes an ES256 and an ES384 key, and grants `claims` to any client. */
export async function startIssuer(claims = {}) {
  const pairs = { ES256: await generateKeyPair("ES256"), ES384: await generateKeyPair("ES384") };
  const keys = [];
  for (const [alg, { publicKey }] of Object.entries(pairs)) keys.push({ ...(await exportJWK(publicKey)), kid: alg });
  const server = createServer(async ({ url }, response) => {
    const documents = {
      "/keys": { keys },
      "/token": { token_type: "Bearer", access_token: await sign(claims) },
      "/.well-known/oauth-authorization-server": {
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        response_types_supported: ["code"],
      },
    };
    response.writeHead(documents[url] ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify(documents[url]));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  atEnd(() => server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const sign = (own, { alg = "ES256", kid = alg, key = pairs[alg].privateKey } = {}) =>
    new SignJWT({ iss: issuer, aud: "shop", sub: "ada", exp: Math.floor(Date.now() / 1000) + 600, ...own })
      .setProtectedHeader({ alg, kid })
      .sign(key);
  return { settings: { issuer, audience: "shop", jwks_url: `${issuer}/keys` }, keys, sign };
}
