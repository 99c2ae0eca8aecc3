import { isPassword, urlParts } from "../../../../address.ts";
import { ConfigError } from "../../../../errors.ts";
import { didYouMean } from "../../../../nearest-name.ts";
import { IGNORED, KEYWORDS, type Keyword, type KeywordName, SSL_MODES, TLS_VERSIONS } from "./keywords.ts";

// No message here quotes a value, since a mistyped URL can put a part of the password anywhere.

export type ConnectionParameters = { readonly [Name in KeywordName]?: string };

interface Given {
  readonly name: string;
  readonly value: string;
  /** Set if it came from the environment. */
  readonly variable?: string;
}

/** What the URL and the PG* variables ask for, read as libpq reads them. `sslmode` is always set, and no value is empty. */
export function readParameters(url: string, env: NodeJS.ProcessEnv): ConnectionParameters {
  const fromEnvironment = [...KEYWORDS].flatMap(([name, { variable }]) => {
    const value = variable && env[variable];
    return value ? { name, value, variable } : [];
  });
  const latest = new Map<string, Given>();
  for (const given of [...fromEnvironment, ...fromUrl(url)]) {
    latest.set(given.name, given);
    const sslmode = impliedSslMode(given, latest.get("sslmode")?.value);
    if (sslmode) latest.set("sslmode", { name: "sslmode", value: sslmode });
  }
  for (const given of latest.values()) check(given, KEYWORDS.get(given.name) ?? {});

  const parameters: ConnectionParameters = Object.fromEntries(
    [...latest.values()].filter(({ value }) => value !== "").map(({ name, value }) => [name, value]),
  );
  return { ...parameters, ...tlsVersionsOf(parameters), sslmode: sslModeOf(parameters) };
}

export function isTlsRequired(sslmode = "prefer"): boolean {
  return SSL_MODES.indexOf(sslmode) >= SSL_MODES.indexOf("require");
}

/** In the order in which they override each other. */
function fromUrl(url: string): Given[] {
  const { user, password, hosts, database, pairs } = urlParts(url.trimEnd());
  const host = hosts.map((each) => each.host).join();
  const port = hosts.map((each) => each.port).join();
  const beforeQuery = Object.entries({ user, password, host, port, dbname: database }).filter(([, text]) => text);
  const inQuery = pairs.flatMap((pair, at) => {
    const [writtenName = "", ...rest] = pair.split("=");
    const [name, text] = [decode(writtenName), rest.join("=")];
    if (IGNORED.includes(name)) return [];
    if (!KEYWORDS.has(name)) throw unknownParameter(name, pairs.slice(0, at));
    // URLSearchParams writes each space as +, and never as %20.
    const isFormEncoded = name === "options" && !text.includes("%20");
    return { name, value: decode(isFormEncoded ? text.replaceAll("+", " ") : text) };
  });
  return [...beforeQuery.map(([name, text]) => ({ name, value: decode(text) })), ...inQuery];
}

/** A % that starts no escape stands for itself. */
function decode(text: string): string {
  try {
    const decoded = text.replaceAll(/(%[\da-f]{2})+/gi, decodeURIComponent);
    if (!decoded.includes("\0")) return decoded;
  } catch {
    // Refused below.
  }
  throw new ConfigError("The database URL has a % escape that is not text in UTF-8. Write % itself as %25.");
}

function unknownParameter(name: string, earlierPairs: readonly string[]): ConfigError {
  const nearest = didYouMean(name, [...KEYWORDS.keys(), ...IGNORED]);
  // What follows a password may be the rest of it.
  return new ConfigError(
    earlierPairs.some(isPassword) || !/^[\w-]+$/.test(name)
      ? `Parameter ${earlierPairs.length + 1} of the database URL is unknown.${nearest} In a password, write & as %26.`
      : `The database URL has the unknown parameter "${name}".${nearest}`,
  );
}

function check({ name, value, variable }: Given, { values, isNumber, unsupported }: Keyword): void {
  const subject = variable ? `${variable} (${name})` : `The database's ${name}`;
  if (values && !values.includes(value)) {
    throw new ConfigError(`${subject} must be one of: ${values.join(", ")}.${unsupported ? ` ${unsupported}.` : ""}`);
  }
  if (unsupported && !values && value) throw new ConfigError(`${subject} is not supported. ${unsupported}.`);
  if (isNumber && !/^\s*(-?\d+(\.\d+)?)?\s*$/.test(value)) throw new ConfigError(`${subject} must be a number.`);
}

/** What another way to ask for TLS makes of the sslmode so far. None of them weakens it. */
function impliedSslMode({ name, value }: Given, soFar: string | undefined): string | undefined {
  const isMistyped = soFar !== undefined && !SSL_MODES.includes(soFar);
  if (isMistyped) return undefined;
  const atLeast = (mode: string): string | undefined =>
    SSL_MODES.indexOf(mode) > SSL_MODES.indexOf(soFar ?? "prefer") && isTlsRequired(mode) ? mode : undefined;
  if (name === "requiressl") return value === "1" ? atLeast("require") : undefined;
  if (name !== "ssl") return undefined;
  // As in node-postgres, where it checks the server. In libpq it means only `require`.
  if (value === "true" || value === "1") return isTlsRequired(soFar) ? undefined : "verify-full";
  return atLeast(value === "no-verify" ? "require" : value);
}

/** Where libpq refuses a mode as too weak for another parameter, this takes the mode that it asks for. */
function sslModeOf({ sslmode = "prefer", sslrootcert, sslnegotiation }: ConnectionParameters): string {
  if (sslrootcert === "system") return "verify-full";
  if (sslnegotiation !== "direct" || isTlsRequired(sslmode)) return sslmode;
  if (sslmode === "prefer") return "require";
  throw new ConfigError("The database's sslnegotiation=direct needs sslmode=require or stronger.");
}

function tlsVersionsOf(parameters: ConnectionParameters): ConnectionParameters {
  const [least, most] = (["ssl_min_protocol_version", "ssl_max_protocol_version"] as const).map((name, at) => {
    const written = parameters[name] ?? (at === 0 ? "TLSv1.2" : "TLSv1.3");
    const index = TLS_VERSIONS.findIndex((version) => version.toLowerCase() === written.toLowerCase());
    if (index === -1) throw new ConfigError(`The database's ${name} must be one of: ${TLS_VERSIONS.join(", ")}.`);
    return index;
  }) as [number, number];
  if (least > most) throw new ConfigError("The database's ssl_max_protocol_version is below its minimum.");
  return { ssl_min_protocol_version: TLS_VERSIONS[least], ssl_max_protocol_version: TLS_VERSIONS[most] };
}
