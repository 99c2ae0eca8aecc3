import { ConfigError } from "./errors.ts";

// A database's address is a file's path or a URL.

/** By text, since `URL` rejects what drivers accept, such as a user with no host: `postgres://me@/shop?host=/run`. */
const URL_PARTS = /^(.*?:\/\/)([^/?:]*(?::[^/]*)?@)?([^/?]*)([^?]*)\??(.*)$/s;
/** An `@` in any other parameter may be the end of a password that holds `/`, `?` and `=`. */
const MAY_HOLD_AT_SIGN = /^(user|host|dbname|options|passfile|\w*application_name|ssl\w+)=/;
const HOST_AND_PORT = /^(?:\[(.*)\]|([^:#]*))(?::(\d*))?$/;

/** Nothing in it is percent-decoded. */
interface UrlParts {
  readonly user: string;
  readonly password: string;
  /** An IPv6 address is without its brackets. */
  readonly hosts: readonly { readonly host: string; readonly port: string }[];
  readonly database: string;
  /** Each is `name=value`, or a name alone. */
  readonly pairs: readonly string[];
}

export function isDatabaseUrl(address: string): boolean {
  return /^[a-z][a-z0-9+.-]+:\/\//i.test(address);
}

/** An address that may be stored or shown. Throws as `urlParts` does. */
export function withoutPassword(address: string): string {
  if (!isDatabaseUrl(address)) return address;
  const kept = urlParts(address).pairs.filter((pair) => !isPassword(pair));
  const [, scheme, user = "", host, path] = URL_PARTS.exec(address) ?? [];
  return `${scheme}${user.replace(/:.*/s, "@")}${host}${path}${kept.length > 0 ? `?${kept.join("&")}` : ""}`;
}

/**
 * Throws where a part of a password could be taken for something else, unless that part reads as a valid parameter, as
 * in `password=a&b=c`.
 */
export function urlParts(url: string): UrlParts {
  const [, , signIn = "", host = "", path = "", query = ""] = URL_PARTS.exec(url) ?? [];
  const hosts = host.split(",").map((each) => HOST_AND_PORT.exec(each));
  const pairs = query.split("&").filter(Boolean);
  const kept = pairs.filter((pair) => !isPassword(pair));
  const passwordAt = pairs.findIndex(isPassword);
  const afterPassword = passwordAt === -1 ? [] : pairs.slice(passwordAt);
  const isStray = (pair: string): boolean =>
    /password=/i.test(pair) ||
    (pair.includes("@") && !MAY_HOLD_AT_SIGN.test(pair)) ||
    // The rest of a password that holds an `&`.
    (afterPassword.includes(pair) && (pair.includes("#") || !pair.includes("=")));
  if (/\?.*=/s.test(signIn) || hosts.includes(null) || /[@#]|password=/i.test(host + path) || kept.some(isStray)) {
    throw new ConfigError(
      "The database URL is ambiguous. In its password and parameters, write @ as %40, / as %2F, ? as %3F, & as %26 " +
        "and # as %23. Put ? before the first parameter, and & before each other. A port is a number.",
    );
  }
  const [user = "", ...password] = signIn.slice(0, -1).split(":");
  return {
    user,
    password: password.join(":"),
    hosts: hosts.map((match) => ({ host: match?.[1] ?? match?.[2] ?? "", port: match?.[3] ?? "" })),
    database: path.slice(1),
    pairs,
  };
}

/** True for a `name=value` pair that holds a password, or another secret that signs a user in. */
export function isPassword(pair: string): boolean {
  return /password|^oauth_client_secret$|^scram_(client|server)_key$/i.test(
    [...new URLSearchParams(pair).keys()].join(),
  );
}

export function decodeUrlPart(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return refuseUrl("has a % that begins no valid escape. Write % as %25");
  }
}

/** `cause` completes "The database URL …". */
export function refuseUrl(cause: string): never {
  throw new ConfigError(`The database URL ${cause}.`);
}
