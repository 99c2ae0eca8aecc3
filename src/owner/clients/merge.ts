import { isDeepStrictEqual } from "node:util";
import { applyEdits, type JSONPath, modify, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { parse as parseToml, TomlError } from "smol-toml";
import { ConfigError } from "../../errors.ts";
import type { Entry } from "./clients.ts";
import { configText, type Registration } from "./registration.ts";

/** The keys that say how a server is reached. An entry's other keys, such as a timeout, are the user's. */
const CONNECTION_KEYS = [
  "type",
  "transport",
  "command",
  "args",
  "url",
  "serverUrl",
  "httpUrl",
  "headers",
  "bearer_token_env_var",
];
const LOCAL_KEYS = ["env", "env_vars", "envFile", "cwd"];
const OAUTH_KEYS = ["oauth", "auth", "oauthClientId"];

/** The file's text with the server added or brought up to date. Everything else stays, comments included. */
export function merge(text: string, file: string, registration: Registration): string {
  const { client, name, input } = registration;
  const [read, edit] = client.syntax === "toml" ? [readToml, editToml] : [readJson, editJson];
  const cannotMerge = new ConfigError(
    `${file}: cannot add ${client.section}.${name} and keep the rest as it is. Paste the configuration in by hand.`,
  );
  const before = read(text, file);
  if (!isObject(before)) throw cannotMerge;
  const { [client.section]: servers = {}, inputs = [] } = before;
  if (!isObject(servers) || (input && !Array.isArray(inputs))) throw cannotMerge;

  const entry = updated(Object.hasOwn(servers, name) ? servers[name] : undefined, registration);
  const isNewInput = input && !(inputs as Entry[]).some((known) => known?.id === input.id);
  const expected = {
    ...before,
    [client.section]: { ...servers, [name]: entry },
    ...(isNewInput && { inputs: [...(inputs as Entry[]), input] }),
  };
  // Clones, since the parsers make objects without a prototype.
  const isAsExpected = (document: unknown): boolean =>
    isDeepStrictEqual(structuredClone(document), structuredClone(expected));
  if (isAsExpected(before)) return text;
  try {
    const merged = edit(text, { client, name, entry, input: isNewInput ? input : undefined });
    // The edit works on text, so the result is parsed to check it.
    if (isAsExpected(read(merged, file))) return merged;
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
  }
  throw cannotMerge;
}

function isObject(value: unknown): value is Entry {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function updated(old: unknown, { client, entry: fresh, usesOauth }: Registration): Entry {
  if (!isObject(old)) return fresh;
  const dropped = [...CONNECTION_KEYS, ...("command" in fresh ? [] : LOCAL_KEYS), ...(usesOauth ? [] : OAUTH_KEYS)];
  const kept = Object.fromEntries(Object.entries(old).filter(([key]) => !dropped.includes(key)));
  const entry = { ...fresh, ...kept };
  for (const key of ["env", ...OAUTH_KEYS].filter((key) => key in fresh)) {
    const [ours, theirs] = [fresh[key], kept[key]];
    // A value that the user pasted beats our reference to a variable, but not a value that we were given just now.
    const isReference = key === "env" && client.forward !== undefined;
    if (isObject(ours) && isObject(theirs)) entry[key] = isReference ? { ...ours, ...theirs } : { ...theirs, ...ours };
    else if (!isReference) entry[key] = ours;
  }
  if (Array.isArray(fresh.env_vars) && Array.isArray(kept.env_vars)) {
    entry.env_vars = [...new Set([...kept.env_vars, ...fresh.env_vars])];
  }
  return entry;
}

const lineEndOf = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");

function readJson(text: string, file: string): unknown {
  const errors: ParseError[] = [];
  const document: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [fault] = errors;
  if (!fault) return document ?? {};
  const line = text.slice(0, fault.offset).split("\n").length;
  throw new ConfigError(`${file}:${line}: not valid JSON (${printParseErrorCode(fault.error)}). Nothing was changed.`);
}

function editJson(text: string, { client, name, entry, input }: Registration): string {
  const eol = lineEndOf(text);
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { eol, insertSpaces: !indent.startsWith("\t"), tabSize: indent.length };
  // First in its object: the library would put a last key between the one before and that one's comment.
  const set = (before: string, path: JSONPath, value: unknown): string =>
    applyEdits(before, modify(before, path, value, { formattingOptions, getInsertionIndex: () => 0 }));
  const start = parse(text) === undefined ? `${text}${text.trim() && eol}{}${eol}` : text;
  const withServer = set(start, [client.section, name], entry);
  return input ? set(withServer, ["inputs", -1], input) : withServer;
}

function readToml(text: string, file: string): unknown {
  try {
    return parseToml(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The library's message goes on to quote the file, which may hold other servers' keys.
    throw new ConfigError(`${file}:${error.line}: ${error.message.split("\n")[0]}. Nothing was changed.`);
  }
}

function editToml(text: string, registration: Registration): string {
  const { client, name } = registration;
  const eol = lineEndOf(text);
  const ownHeading = new RegExp(`^\\s*\\[\\s*${client.section}\\s*\\.\\s*(["']?)${name}\\1\\s*[.\\]]`);
  const commentsIn = (table: string): string => table.match(/^[ \t]*#.*\r?\n?/gm)?.join("") ?? "";
  const tables = text.split(/^(?=[ \t]*\[)/m);
  const at = tables.findIndex((table) => ownHeading.test(table));
  const others = tables.map((table) => (ownHeading.test(table) ? commentsIn(table) : table));
  const own = `${configText(registration)}\n`.replaceAll("\n", eol);
  if (at < 0) return text.trim() ? text.trimEnd() + eol + eol + own : own;
  return others.toSpliced(at, 0, own, at < tables.length - 1 ? eol : "").join("");
}
