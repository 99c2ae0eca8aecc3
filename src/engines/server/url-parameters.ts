import { decodeUrlPart, isPassword, refuseUrl } from "../../address.ts";

/**
 * Reads a URL's `name=value` pairs, whatever the case, dashes and underscores of a name. `known` has each name with
 * its aliases. No error quotes a value, or an unknown name after the password, since either may be a part of it.
 */
export function readPairs<Name extends string>(
  pairs: readonly string[],
  known: Readonly<Record<Name, readonly string[]>>,
  readValue: (name: Name, value: string | undefined, writtenName: string) => string,
): Partial<Record<Name, string>> {
  const plain = (name: string): string => name.toLowerCase().replace(/[-_]/g, "");
  const names = Object.keys(known) as Name[];
  const given: Partial<Record<Name, string>> = {};
  for (const [at, pair] of pairs.entries()) {
    const [written = "", ...rest] = pair.split("=").map(decodeUrlPart);
    const name = names.find((each) => [each, ...known[each]].map(plain).includes(plain(written)));
    if (!name) {
      const which = pairs.slice(0, at).some(isPassword) ? "after its password" : JSON.stringify(written);
      refuseUrl(`has a parameter that is not supported: ${which}. It may have ${names.join(", ")}`);
    }
    if (name in given) refuseUrl(`has ${name} twice`);
    given[name] = readValue(name, rest.length > 0 ? rest.join("=") : undefined, written);
  }
  return given;
}
