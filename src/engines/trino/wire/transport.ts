import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { Agent, type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { Agent as TlsAgent } from "node:https";
import { ConfigError, messageOf } from "../../../errors.ts";
import type { ConnectionParameters } from "./parameters.ts";
import { pageTooLarge } from "./refusals.ts";

const LARGEST_PAGE_MB = 128;
/** For connecting, and for keeping an idle connection. */
const SOCKET_TIMEOUT_MS = 10_000;

export interface Request {
  readonly method: "POST" | "GET" | "DELETE";
  /** With its query string. */
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
}

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}

/** HTTP to one origin. A request names only a path, so nothing that a server says can send it elsewhere. */
export class Transport {
  readonly #origin: string;
  /** Unlike Node's global one, it takes no proxy from the environment. */
  readonly #agent: Agent;

  constructor({ origin, authoritiesFile }: ConnectionParameters) {
    const options = { keepAlive: true, timeout: SOCKET_TIMEOUT_MS };
    this.#origin = origin;
    // `rejectUnauthorized` is spelt out so that NODE_TLS_REJECT_UNAUTHORIZED cannot switch it off.
    this.#agent = origin.startsWith("https:")
      ? new TlsAgent({ ...options, rejectUnauthorized: true, ca: authoritiesFile && readAuthorities(authoritiesFile) })
      : new Agent(options);
  }

  async exchange({ method, path, headers, body = "" }: Request, signal: AbortSignal): Promise<Reply> {
    signal.throwIfAborted();
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const sent = request(this.#origin, { agent: this.#agent, method, path, headers, signal }, resolve);
      sent.on("error", reject);
      sent.on("timeout", () => sent.socket?.connecting && sent.destroy(new Error("connecting timed out")));
      sent.end(Buffer.from(body));
    });
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > LARGEST_PAGE_MB * 2 ** 20) throw pageTooLarge(LARGEST_PAGE_MB);
      chunks.push(chunk);
    }
    return { status: response.statusCode ?? 0, headers: response.headers, body: Buffer.concat(chunks).toString() };
  }

  close(): void {
    this.#agent.destroy();
  }
}

function readAuthorities(file: string): string {
  try {
    const pem = readFileSync(file, "utf8");
    // TLS would take a file without a certificate in silence.
    new X509Certificate(pem);
    return pem;
  } catch (error) {
    throw new ConfigError(`The database URL has an ssl-ca that is no readable PEM certificate: ${messageOf(error)}`);
  }
}
