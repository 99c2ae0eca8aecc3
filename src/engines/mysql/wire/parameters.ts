import { userInfo } from "node:os";
import { decodeUrlPart, refuseUrl, urlParts } from "../../../address.ts";
import { readPairs } from "../../server/url-parameters.ts";

// No error here quotes a value, since it may be a part of a password.

const SSL_MODES = ["DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY"] as const;
const DEFAULT_PORT = 3306;
const DEFAULT_TIMEOUT_SECONDS = 10;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The options of the `mysql` client, each with the names that other drivers have for it. */
const PARAMETERS = {
  user: [],
  password: [],
  socket: ["socketPath", "unix_socket"],
  "connect-timeout": [],
  "ssl-mode": [],
  "ssl-ca": [],
  "ssl-crl": [],
  "ssl-cert": [],
  "ssl-key": [],
  "tls-version": [],
  "server-public-key-path": [],
  "get-server-public-key": ["allowPublicKeyRetrieval"],
  "enable-cleartext-plugin": [],
  charset: [],
} as const;

type Name = keyof typeof PARAMETERS;
type Given = Partial<Record<Name, string>>;
type SslMode = (typeof SSL_MODES)[number];

export interface ConnectionParameters {
  readonly host: string;
  readonly port: number;
  readonly socket: string | undefined;
  readonly user: string;
  readonly password: string | undefined;
  readonly database: string;
  readonly timeoutMs: number;
  readonly sslMode: SslMode;
  readonly tlsVersions: readonly ("TLSv1.2" | "TLSv1.3")[];
  /** Each is a file's path. */
  readonly files: Pick<Given, "ssl-ca" | "ssl-crl" | "ssl-cert" | "ssl-key" | "server-public-key-path">;
  readonly asksForPublicKey: boolean;
  readonly allowsCleartext: boolean;
}

/** Throws a `ConfigError` for a parameter that cannot be honoured. */
export function readParameters(address: string, env: NodeJS.ProcessEnv): ConnectionParameters {
  const { user, password, hosts, database, pairs } = urlParts(address);
  const given = readPairs(pairs, PARAMETERS, readValue);
  const host = decodeUrlPart(hosts[0]?.host ?? "") || "localhost";
  const port = Number(hosts[0]?.port || DEFAULT_PORT);
  if (hosts.length > 1) refuseUrl("names several hosts. Name one");
  if (port < 1 || port > 65_535) refuseUrl("has a port that is not from 1 to 65535");
  if (!/^utf8(mb[34])?$/i.test(given.charset ?? "utf8mb4")) refuseUrl("has a charset other than utf8mb4. Leave it out");
  const seconds = Number(given["connect-timeout"] ?? DEFAULT_TIMEOUT_SECONDS);
  if (!(seconds >= 0)) refuseUrl("has a connect-timeout that is not a number of seconds");

  const socket = given.socket ?? (host.startsWith("/") ? host : undefined);
  const sslMode = sslModeOf(given, socket !== undefined);
  const knowsServer = socket !== undefined || sslMode.startsWith("VERIFY");
  const allowsCleartext = flagOf(given, "enable-cleartext-plugin") ?? knowsServer;
  if (allowsCleartext && !knowsServer) {
    refuseUrl("has enable-cleartext-plugin, which needs a socket, or ssl-mode=VERIFY_IDENTITY or VERIFY_CA");
  }
  return {
    host: host.startsWith("/") ? "localhost" : host,
    port,
    socket,
    user: given.user ?? (decodeUrlPart(user) || userInfo().username),
    password: given.password ?? (decodeUrlPart(password) || env.MYSQL_PWD),
    database: decodeUrlPart(database),
    timeoutMs: Math.min(Math.ceil(seconds * 1000) || LONGEST_TIMER_MS, LONGEST_TIMER_MS),
    sslMode,
    tlsVersions: tlsVersionsOf(given["tls-version"] ?? "TLSv1.2,TLSv1.3"),
    files: given,
    asksForPublicKey: flagOf(given, "get-server-public-key") ?? false,
    allowsCleartext,
  };
}

function readValue(name: Name, value: string | undefined, writtenName: string): string {
  if (value === "" && name !== "password") refuseUrl(`has ${name} without a value`);
  // Under this name, the drivers for Node and Java count in milliseconds.
  return writtenName === "connectTimeout" ? String(Number(value) / 1000) : (value ?? "true");
}

/** A file for TLS is never ignored: it raises the default mode, and a mode that would not use it is refused. */
function sslModeOf(given: Given, isSocket: boolean): SslMode {
  const [authority, ownCertificate] = [given["ssl-ca"], given["ssl-cert"]];
  const needsTls = ownCertificate ?? given["tls-version"];
  const implied = authority ? "VERIFY_CA" : needsTls ? "REQUIRED" : "PREFERRED";
  const written = given["ssl-mode"]?.toUpperCase().replace("-", "_") ?? implied;
  const mode = SSL_MODES.find((each) => each === written);
  if (!mode) refuseUrl(`has an ssl-mode that is not one of ${SSL_MODES.join(", ")}`);
  if (SSL_MODES.indexOf(mode) < SSL_MODES.indexOf(implied)) {
    const name = authority ? "ssl-ca" : ownCertificate ? "ssl-cert" : "tls-version";
    if (authority || needsTls) refuseUrl(`has ${name}, which needs ssl-mode=${implied} or stricter`);
  }
  if (mode === "VERIFY_CA" && !authority) refuseUrl("has ssl-mode=VERIFY_CA, which needs ssl-ca");
  if (given["ssl-crl"] && !authority) refuseUrl("has ssl-crl, which needs ssl-ca");
  if (!ownCertificate !== !given["ssl-key"]) refuseUrl("must have both ssl-cert and ssl-key, or neither");
  return mode === "PREFERRED" && isSocket ? "DISABLED" : mode;
}

function tlsVersionsOf(list: string): ConnectionParameters["tlsVersions"] {
  return list
    .split(",")
    .sort()
    .map((each) =>
      each === "TLSv1.2" || each === "TLSv1.3" ? each : refuseUrl("has a tls-version other than TLSv1.2 and TLSv1.3"),
    );
}

function flagOf(given: Given, name: Name): boolean | undefined {
  const value = given[name];
  if (value === undefined) return undefined;
  if (!/^(true|false|on|off|1|0)$/i.test(value)) refuseUrl(`has a ${name} that is neither true nor false`);
  return /^(true|on|1)$/i.test(value);
}
