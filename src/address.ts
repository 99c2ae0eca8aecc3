import { ConfigError } from "./errors.ts";

// A database's address is a file's path or a URL.

/** By text, since `URL` rejects what drivers accept, such as a user with no host: `postgres://me@/shop?host=/run`. */
const URL_PARTS = /^(.*?:\/\/)([^/]*@)?([^/?]*)([^?]*)\??(.*)$/s;
/** An `@` in any other parameter may be the end of a password that holds `/`, `?` and `=`. */
const MAY_HOLD_AT_SIGN = /^(user|host|dbname|options|application_name|ssl\w+|\w*password)=/i;
const HOST_AND_PORT = /^(\[.*\]|[^:#]*)(:\d*)?$/;

export function isDatabaseUrl(address: string): boolean {
  return /^[a-z][a-z0-9+.-]+:\/\//i.test(address);
}

/** An address that may be stored or shown. Throws where a part of a password could be taken for something else. */
export function withoutPassword(address: string): string {
  if (!isDatabaseUrl(address)) return address;
  const [, scheme, user = "", host = "", path = "", query = ""] = URL_PARTS.exec(address) ?? [];
  const pairs = query.split("&").filter(Boolean);
  const hasStraySign =
    /[@#]/.test(path) ||
    query.includes("#") ||
    pairs.some((pair) => pair.includes("@") && !MAY_HOLD_AT_SIGN.test(pair));
  if (hasStraySign || /\?.*=/s.test(user) || !HOST_AND_PORT.test(host)) {
    throw new ConfigError(
      "The database URL is ambiguous. In its password and parameters, write @ as %40, / as %2F, ? as %3F and # as %23.",
    );
  }
  const kept = pairs.filter((pair) => !/password/i.test([...new URLSearchParams(pair).keys()].join()));
  return `${scheme}${user.replace(/:.*/s, "@")}${host}${path}${kept.length > 0 ? `?${kept.join("&")}` : ""}`;
}
