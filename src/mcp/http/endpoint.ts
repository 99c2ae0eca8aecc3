import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { type HttpSettings, httpSettings } from "../../policy/http-settings.ts";
import type { Policy } from "../../policy/policy.ts";
import { createServer, type ServerOptions } from "../server.ts";
import { challengeFor, MCP_PATH, METADATA_PATH, resourceMetadata, resourceOf } from "./discovery.ts";
import { exchange } from "./exchange.ts";
import { checkHostAndOrigin } from "./host-and-origin.ts";
import { JwtVerifier } from "./jwt-verifier.ts";
import type { Readiness } from "./readiness.ts";
import { noAccess, notSignedIn, Rejection } from "./rejection.ts";
import { RejectionLog } from "./rejection-log.ts";
import { readJsonBody } from "./request-body.ts";
import { RequestLimits } from "./request-limits.ts";
import type { SignedIn } from "./signed-in.ts";
import { tokenFileOf } from "./token-file.ts";
import { tokenVerifier } from "./token-verifier.ts";

const DEFAULT_SETTINGS = httpSettings.parse({});
const SERVER_ERROR = -32000;

export interface EndpointOptions extends Omit<ServerOptions, "caller" | "dialect"> {
  /** The name or address listened on, as a URL spells it. */
  readonly host: string;
  readonly readiness: Readiness;
  onRejection(status: number): void;
}

/** Checks a request's Host and Origin, then its credential, then the limits, and only then reads its body. */
export class Endpoint {
  readonly #options: EndpointOptions;
  readonly #verifyToken: (token: string) => SignedIn;
  readonly #jwts = new JwtVerifier();
  readonly #limits = new RequestLimits();
  // Two logs, so that a flood of one kind does not hide the other.
  readonly #failedSignIns: RejectionLog;
  readonly #overLimit: RejectionLog;

  constructor(options: EndpointOptions) {
    const { gateway } = options;
    this.#options = options;
    this.#verifyToken = tokenVerifier(tokenFileOf(gateway.settings.policyFile));
    this.#failedSignIns = new RejectionLog(gateway, "sign_in");
    this.#overLimit = new RejectionLog(gateway, "http_limit");
  }

  /** Never throws. */
  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      await this.#route(request, response);
    } catch (error) {
      if (request.socket.destroyed) return;
      this.#options.gateway.tellOwner(error instanceof Error ? String(error.stack) : String(error));
      if (response.headersSent) response.destroy();
      else sendError(response, 500, "The server failed. The owner will find the cause in the server's log.");
    }
  }

  close(): void {
    this.#failedSignIns.flush();
    this.#overLimit.flush();
  }

  async #route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ""] = (request.url ?? "").split("?");
    // Before the Host check, since load balancers probe by address. The replies give no detail.
    if (path === "/healthz") return sendJson(response, 200, { status: "ok" });
    if (path === "/readyz") {
      const isReady = await this.#options.readiness.isReady();
      return sendJson(response, isReady ? 200 : 503, { status: isReady ? "ok" : "unavailable" });
    }
    // While the policy is broken, callers are still let in, and the gateway refuses each call with the reason.
    const policy = await this.#options.gateway.lastSoundPolicy();
    const settings = policy.http ?? DEFAULT_SETTINGS;
    let log = this.#failedSignIns;
    try {
      checkHostAndOrigin(request, settings, this.#options.host);
      allowBrowser(request, response);
      if (request.method === "OPTIONS") {
        response.writeHead(204).end();
        return;
      }
      if (settings.jwt && METADATA_PATH.test(path)) {
        return sendJson(response, 200, resourceMetadata(resourceOf(request, settings), settings.jwt));
      }
      if (path !== MCP_PATH) return sendError(response, 404, `Nothing is here. The MCP endpoint is ${MCP_PATH}.`);
      const caller = await this.#signIn(request, policy, settings);
      log = this.#overLimit;
      await this.#serve(request, response, caller, settings);
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      log.write(error, request.socket.remoteAddress);
      this.#options.onRejection(error.status);
      if (error.status === 401) response.setHeader("WWW-Authenticate", challengeFor(request, settings));
      // The rest of the body is dropped as it comes: a client that is still sending would not see the refusal.
      request.resume();
      sendError(response, error.status, error.message, error.details.headers);
    }
  }

  async #signIn({ headers }: IncomingMessage, { roles }: Policy, { jwt }: HttpSettings): Promise<SignedIn> {
    const [, token] = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "") ?? [];
    if (token === undefined) throw notSignedIn("There is no bearer token.");
    // A JWT has dots, and a token from `token create` has none.
    if (jwt && token.includes(".")) {
      const roleNames = roles.flatMap(({ name }) => name ?? []);
      return this.#jwts.verify(token, jwt, roleNames);
    }
    const caller = this.#verifyToken(token);
    if (roles.some(({ name }) => name === caller.role)) return caller;
    throw noAccess("The token's role is no longer in the policy.", caller.subject);
  }

  async #serve(
    request: IncomingMessage,
    response: ServerResponse,
    caller: SignedIn,
    settings: HttpSettings,
  ): Promise<void> {
    const { subject } = caller;
    await this.#limits.within(subject, 1, settings, async () => {
      if (request.method !== "POST") return sendError(response, 405, "Only POST is served.", { Allow: "POST" });
      const body = await readJsonBody(request, settings.max_body_bytes, subject);
      const dialect = await this.#options.gateway.dialectOf(caller);
      const answer = (): Promise<void> =>
        exchange(request, response, body, createServer({ ...this.#options, caller, dialect }));
      // Each message of a batch counts.
      const more = Array.isArray(body) ? body.length - 1 : 0;
      await (more > 0 ? this.#limits.within(subject, more, settings, answer) : answer());
    });
  }
}

/** CORS, for an Origin that has passed its check. */
function allowBrowser({ headers }: IncomingMessage, response: ServerResponse): void {
  if (!headers.origin) return;
  response
    .setHeader("Vary", "Origin")
    .setHeader("Access-Control-Allow-Origin", headers.origin)
    .setHeader("Access-Control-Allow-Headers", headers["access-control-request-headers"] ?? "")
    .setHeader("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After");
}

function sendError(response: ServerResponse, status: number, message: string, headers?: OutgoingHttpHeaders): void {
  sendJson(response, status, { jsonrpc: "2.0", error: { code: SERVER_ERROR, message }, id: null }, headers);
}

function sendJson(response: ServerResponse, status: number, body: object, headers?: OutgoingHttpHeaders): void {
  response.writeHead(status, { "Content-Type": "application/json", ...headers }).end(JSON.stringify(body));
}
