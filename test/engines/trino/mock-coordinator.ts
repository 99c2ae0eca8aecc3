import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { TrinoClient } from "../../../src/engines/trino/wire/client.ts";
import { Deadline } from "../../../src/guard/deadline.ts";
import { atEnd } from "../../support/files.ts";

export const COLUMNS = [{ name: "n", type: "bigint", typeSignature: { rawType: "bigint", arguments: [] } }];

export function bounds({ limitMs = 100_000, signal, ...more } = {}) {
  const deadline = new Deadline(limitMs, signal);
  atEnd(() => deadline.end());
  return { deadline, ...more };
}

export function clientOf(address, target) {
  const client = new TrinoClient({ address, ...target });
  atEnd(() => client.close());
  return client;
}

export const failureOf = (work) =>
  work.then(
    (result) => Promise.reject(new Error(`It gave ${JSON.stringify(result)}`)),
    (error) => error,
  );

/** A step that answers with a status alone. */
export const status = (code, headers) => (response) => response.writeHead(code, headers).end();

/**
 * Answers each POST and GET with the next of `steps`: a page's own fields, or a function of the response and of `send`,
 * which sends a page. Each page but the last step's has a `nextUri`. A DELETE takes the next of `deletes`, if any. With
 * `certificates` it speaks TLS. `seen` has each request, and `calls()` their methods and paths.
 */
export async function mockCoordinator(steps, { certificates, deletes = [] } = {}) {
  const seen = [];
  let taken = 0;
  let pages = 0;
  const answer = async (request, response) => {
    const { method, url, headers } = request;
    seen.push({ method, url, headers, body: await text(request) });
    if (method === "DELETE") return (deletes.shift() ?? status(204))(response);
    const step = steps[taken++] ?? status(500);
    const isLast = taken === steps.length;
    const send = (page) => {
      const nextUri = isLast ? undefined : `${origin}/page/${++pages}`;
      response.end(JSON.stringify({ id: "q", nextUri, stats: { state: "RUNNING", physicalInputBytes: 0 }, ...page }));
    };
    return typeof step === "function" ? step(response, send) : send(step);
  };
  const pem = (name) => readFileSync(certificates(name));
  const server = certificates
    ? createTlsServer({ key: pem("server.key"), cert: pem("server.crt") }, answer)
    : createServer(answer);
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  atEnd(stop);
  const host = `${certificates ? "localhost" : "127.0.0.1"}:${server.address().port}`;
  const origin = `${certificates ? "https" : "http"}://${host}`;
  const address = `trino://me@${host}/lake/shop?${certificates ? `ssl-ca=${encodeURIComponent(certificates("ca.crt"))}` : "ssl=false"}`;
  return { origin, address, seen, stop, calls: () => seen.map(({ method, url }) => `${method} ${url}`) };
}
