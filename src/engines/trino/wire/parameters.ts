import { decodeUrlPart, refuseUrl, urlParts } from "../../../address.ts";
import type { Target } from "../../engine.ts";
import { readPairs } from "../../server/url-parameters.ts";
import type { SecretTable } from "../guard/wrapped-key.ts";

// No error here quotes a value, since it may be a part of a password.

const PARAMETERS = { ssl: [], "ssl-ca": [], auth: [], timezone: [], secret_table: [] };
const EXAMPLE = "as in trino://user@host/catalog/schema";

export type SignIn = { readonly kind: "password" | "bearer" } & (
  | { readonly secret: string }
  | { readonly command: string }
);

export interface ConnectionParameters {
  /** As `URL` spells it. It begins with `https:` if there is a `signIn`. */
  readonly origin: string;
  readonly user: string;
  readonly catalog: string;
  readonly schema: string;
  readonly signIn: SignIn | undefined;
  readonly authoritiesFile: string | undefined;
  readonly timeZone: string | undefined;
  readonly secretTable: SecretTable;
}

/** Throws a `ConfigError` for a parameter that cannot be honoured. */
export function readParameters(target: Target, env: NodeJS.ProcessEnv): ConnectionParameters {
  const parts = urlParts(target.address);
  const given = readPairs(parts.pairs, PARAMETERS, (name, value) => value || refuseUrl(`has ${name} without a value`));
  if (!/^(true|false)$/i.test(given.ssl ?? "true")) refuseUrl("has an ssl that is neither true nor false");
  const usesTls = given.ssl?.toLowerCase() !== "false";
  if (!usesTls && given["ssl-ca"]) refuseUrl("has ssl-ca, which ssl=false would not use");
  if (given.timezone && !isTimeZone(given.timezone))
    refuseUrl("has a timezone that is not like Europe/Paris or +01:00");

  const user = decodeUrlPart(parts.user);
  if (!user) refuseUrl(`names no user. Name one, ${EXAMPLE}`);
  if (/[^ -~\xa0-\xff]/.test(user)) refuseUrl("has a user with a character that an HTTP header cannot hold");
  const signIn = signInOf(given.auth, target.passwordCommand, decodeUrlPart(parts.password), env);
  if (signIn?.kind === "password" && user.includes(":"))
    refuseUrl("has a user with a colon, who cannot send a password");
  if (signIn && !usesTls) {
    refuseUrl(
      "has ssl=false, and a password or token is never sent without TLS. Remove ssl=false, or else TRINO_PASSWORD, " +
        "TRINO_TOKEN, --password-command and any password in the URL",
    );
  }

  const [catalog, schemaInUrl, ...more] = parts.database.replace(/\/$/, "").split("/").map(decodeUrlPart);
  const schema = target.schema ?? schemaInUrl;
  if (!catalog || !schema || more.length > 0) refuseUrl(`must end in a catalog and a schema, ${EXAMPLE}`);
  return {
    origin: originOf(parts.hosts, usesTls),
    user,
    catalog: catalog.toLowerCase(),
    schema: schema.toLowerCase(),
    signIn,
    authoritiesFile: given["ssl-ca"],
    timeZone: given.timezone,
    secretTable: secretTableOf(given.secret_table?.split(".") ?? [catalog, "private_db_mcp", "secret"]),
  };
}

function signInOf(
  auth: string | undefined,
  command: string | undefined,
  passwordInUrl: string,
  env: NodeJS.ProcessEnv,
): SignIn | undefined {
  if (auth !== undefined && auth !== "password" && auth !== "bearer") {
    refuseUrl("has an auth that is neither password nor bearer");
  }
  if (command !== undefined) return { kind: auth ?? "password", command };
  if (passwordInUrl) return { kind: auth ?? "password", secret: passwordInUrl };
  if (!auth && env.TRINO_PASSWORD && env.TRINO_TOKEN) {
    refuseUrl("needs auth=password or auth=bearer, since both TRINO_PASSWORD and TRINO_TOKEN are set");
  }
  const kind = auth ?? (env.TRINO_TOKEN ? "bearer" : "password");
  const variable = kind === "bearer" ? "TRINO_TOKEN" : "TRINO_PASSWORD";
  const secret = env[variable];
  if (auth && !secret) refuseUrl(`has auth=${auth}, which needs ${variable} or --password-command`);
  return secret ? { kind, secret } : undefined;
}

function originOf(hosts: readonly { host: string; port: string }[], usesTls: boolean): string {
  const [{ host, port } = { host: "", port: "" }, ...others] = hosts;
  if (others.length > 0) refuseUrl("names several hosts. Name one");
  const number = Number(port || (usesTls ? 443 : 8080));
  if (number < 1 || number > 65_535) refuseUrl("has a port that is not from 1 to 65535");
  const url = `${usesTls ? "https" : "http"}://${host.includes(":") ? `[${host}]` : host}:${number}`;
  // `URL` reads a backslash as the start of the path.
  if (!URL.canParse(url) || host.includes("\\")) refuseUrl(`names no valid host. Name one, ${EXAMPLE}`);
  return new URL(url).origin;
}

function secretTableOf(names: readonly string[]): SecretTable {
  const [catalog, schema, table, ...more] = names.map((name) => name.toLowerCase());
  if (!catalog || !schema || !table || more.length > 0)
    refuseUrl("has a secret_table that is not CATALOG.SCHEMA.TABLE");
  return [catalog, schema, table];
}

function isTimeZone(name: string): boolean {
  try {
    // Node 20 knows no offsets.
    return /^[+-]\d\d:\d\d$/.test(name) || Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}
