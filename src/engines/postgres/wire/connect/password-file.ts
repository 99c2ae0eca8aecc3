import { existsSync, readFileSync, statSync } from "node:fs";
import { defaultFile } from "./default-files.ts";
import { DEFAULT_SOCKET_FOLDERS, type Server } from "./servers.ts";

const FIELD = String.raw`((?:\\.|[^\\:])*)`;
const ENTRY = new RegExp(`^(?!#)${Array(5).fill(FIELD).join(":")}`);
const OTHERS_HAVE_ACCESS = 0o077;

/** The password of the first line that matches, in a file of `host:port:database:user:password`. Throws if none does. */
export function passwordFromFile(
  { host, port }: Server,
  { database, user }: { readonly database: string; readonly user: string },
  file = defaultFile("pgpass.conf"),
): string {
  const hosts = DEFAULT_SOCKET_FOLDERS.includes(host) ? [host, "localhost"] : [host];
  const wanted = [hosts, [String(port)], [database], [user]];
  const entries = linesOf(file).map((line) => ENTRY.exec(line)?.slice(1));
  const match = entries.find(
    (fields) => fields && wanted.every((values, at) => fields[at] === "*" || values.includes(unescaped(fields[at]))),
  );
  const password = unescaped(match?.[4]);
  if (password) return password;
  throw new Error("the server wants a password, and neither the URL, PGPASSWORD nor .pgpass has one");
}

function linesOf(file: string | undefined): string[] {
  if (!file || !existsSync(file)) return [];
  const stats = statSync(file);
  if (!stats.isFile() || (process.platform !== "win32" && stats.mode & OTHERS_HAVE_ACCESS)) {
    throw new Error(`the server wants a password, and ${file} is not read unless it is a plain file with mode 600`);
  }
  return readFileSync(file, "utf8").split(/\r?\n/);
}

function unescaped(field = ""): string {
  return field.replaceAll(/\\(.)/g, "$1");
}
