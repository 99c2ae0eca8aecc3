import { generateKeyPair } from "jose";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { writePolicy } from "../../support/files.ts";
import { serve, startIssuer, TEAM_POLICY } from "../../support/http.ts";

const ORDERS = "SELECT id FROM orders";
const CUSTOMER = { role: "customer", customer_id: 2 };
let issuer;
let server;

const policyWith = (jwt) => ({
  ...TEAM_POLICY,
  http: { jwt: { ...issuer.settings, variables: { customer: "customer_id" }, ...jwt } },
});
const configure = (jwt) => writePolicy(policyWith(jwt), server.policyFile);
const askWith = async (claims, options) => server.ask(await issuer.sign({ ...CUSTOMER, ...claims }, options), ORDERS);

beforeAll(async () => {
  issuer = await startIssuer(CUSTOMER);
  server = await serve(policyWith());
});
beforeEach(() => void configure());

const COGNITO = { aud: undefined, token_use: "access", client_id: "app1", scope: "openid" };

test.each([
  ["is listed", {}, 200],
  ["is listed, bound to this server", { aud: "shop" }, 200],
  ["is listed, bound to another service", { aud: "other" }, 401],
  ["is another", { client_id: "app2" }, 401],
  ["is another, bound to this server", { client_id: "app2", aud: "shop" }, 401],
  ["is missing", { client_id: undefined }, 401],
  ["is listed, and that is for another use", { token_use: "refresh" }, 401],
  ["is a list", { client_id: ["app1"] }, 401],
  ["is listed, from another pool", { iss: "https://other.example" }, 401],
])("with client_ids, a Cognito token whose client %s", async (_, claims, status) => {
  configure({ client_ids: ["app1"] });
  expect((await askWith({ ...COGNITO, ...claims })).status).toBe(status);
});

test("without client_ids, a Cognito token is told of that key", async () => {
  const { status, json } = await askWith(COGNITO);
  expect([status, json.error.message]).toEqual([401, expect.stringContaining("http.jwt.client_ids")]);
});

const ENTRA = { tid: "t", uti: "u", ver: "2.0" };

test.each([
  ["Cognito", { token_use: "id" }],
  ["Keycloak", { typ: "ID", azp: "shop" }],
  ["Okta", { jti: "ID.abc" }],
  ["Entra", ENTRA],
  ["a provider that writes a nonce", { nonce: "n" }],
  ["a provider that writes at_hash", { at_hash: "h", azp: "shop" }],
  ["a provider that writes c_hash", { c_hash: "h" }],
])("an ID token of %s is refused, though its audience fits", async (_, claims) => {
  const { status, json } = await askWith(claims);
  expect([status, json.error.message]).toEqual([401, expect.stringContaining("is an ID token")]);
});

test.each([
  ["Keycloak 24", { typ: "Bearer", nonce: "n" }],
  ["Auth0", { azp: "app", scope: "openid", aud: ["shop", "https://id.example/userinfo"] }],
  ["Okta", { jti: "AT.abc", cid: "app", scp: ["openid"] }],
  ["Entra, for a user", { ...ENTRA, azp: "app", scp: "read" }],
  ["Entra, for an application", { ...ENTRA, azp: "app" }],
  ["Entra, version 1", { ...ENTRA, ver: "1.0", appid: "app" }],
  ["a provider that repeats the nonce", { nonce: "n", scope: "read" }],
  ["Dex", { sub: Buffer.from("\n\x03ada\x12\x04ldap").toString("base64url"), at_hash: "h", nonce: "n" }],
])("an access token of %s is accepted", async (_, claims) => expect((await askWith(claims)).rows).toEqual([[3]]));

test("an Entra version 1 token is refused with its issuer and the remedy", async () => {
  configure({ issuer: `${issuer.settings.issuer}/tenant/v2.0` });
  const { status, json } = await askWith({ iss: "https://sts.windows.net/tenant/" });
  const message = /issuer is https:\/\/sts\.windows\.net\/tenant\/,.*requestedAccessTokenVersion to 2/;
  expect([status, json.error.message]).toEqual([401, expect.stringMatching(message)]);
  expect(server.audit().at(-1).reason).toMatch(message);
});

test.each([
  ["breaks the line", 'https://sts.windows.net/x\r\nMARK: "\x1b[2J', async () => ({})],
  ["is no text", ["https://MARK.example"], async () => ({})],
  ["a stranger signed", "https://MARK.example", async () => ({ key: (await generateKeyPair("ES256")).privateKey })],
])("an issuer that %s is not repeated", async (_, iss, signing) => {
  const { status, headers, body } = await askWith({ iss }, await signing());
  expect(status).toBe(401);
  expect(JSON.stringify([headers, body, server.audit().at(-1)])).not.toContain("MARK");
});
