import { existsSync } from "node:fs";
import { isDatabaseUrl } from "../address.ts";
import { ConfigError } from "../errors.ts";

// Some MCP clients pass on a reference to a variable as text if that is not set. Taken for a value, it would be a key
// or a password that anyone can guess, or a tenant that no one meant. `source` is the flag or variable that holds it.

/** `${NAME}`, `${env:NAME}`, `${input:name}`, `${user_config.name}` and `${NAME:-default}`. */
const REFERENCE = String.raw`\$\{(?:\w+:(?!-))?([A-Za-z_][\w.-]*)(?::-[^}]*)?\}`;
const WHOLE_VALUE = new RegExp(String.raw`^\s*${REFERENCE}\s*$`);
const PART_OF_URL = new RegExp(`(?<=[/:@=])${REFERENCE}(?=[/:@?&]|$)`);
const IN_FILE_NAME = new RegExp(String.raw`${REFERENCE}[^/\\]*`, "g");

/** A value that only contains a reference is a real one. */
export function refuseUnset(source: string, value: string | undefined): void {
  // Without braces, only a variable's own name is sure to be a reference: a password may start with $.
  if (value === `$${source}` || value === `%${source}%`) throw notSet(source, source);
  const [, name] = WHOLE_VALUE.exec(value ?? "") ?? [];
  if (name) throw notSet(source, name);
}

/** Also looks at each part of a URL, such as its password, and at each name in a path that no file or folder has. */
export function refuseUnsetInAddress(source: string, address = ""): void {
  refuseUnset(source, address);
  const reference = isDatabaseUrl(address)
    ? PART_OF_URL.exec(address)
    : [...address.matchAll(IN_FILE_NAME)].find(({ 0: name, index }) => !existsSync(address.slice(0, index) + name));
  if (reference?.[1]) throw notSet(source, reference[1]);
}

function notSet(source: string, name: string): ConfigError {
  return new ConfigError(
    `${name} is not set: ${source} holds a reference to it, and no value. ` +
      `Set ${name} where the client starts, or take the reference out of the client's entry.`,
  );
}
