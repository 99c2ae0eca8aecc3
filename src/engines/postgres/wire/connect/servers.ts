import { existsSync } from "node:fs";
import { isIP } from "node:net";
import { isAbsolute } from "node:path";
import { ConfigError } from "../../../../errors.ts";
import type { ConnectionParameters } from "./parameters.ts";

/** libpq is built with one of these, and which one depends on who built it. */
export const DEFAULT_SOCKET_FOLDERS =
  process.platform === "win32" ? [] : ["/var/run/postgresql", "/run/postgresql", "/tmp"];

export interface Server {
  /** Its name for its certificate and in the password file, or its socket's folder. */
  readonly host: string;
  readonly port: number;
  /** Where to connect. */
  readonly endpoint: { readonly host: string; readonly port: number } | { readonly path: string };
  /** A default socket. If it does not admit the user, localhost may. */
  readonly isGuess?: boolean;
}

/** The servers to try, in order. */
export function serversOf(parameters: ConnectionParameters): Server[] {
  const [hosts, addresses, ports] = [parameters.host, parameters.hostaddr, parameters.port].map(
    (list) => list?.split(",") ?? [],
  ) as [string[], string[], string[]];
  const count = addresses.length || hosts.length || 1;
  if ((hosts.length > 0 && hosts.length !== count) || (ports.length > 1 && ports.length !== count)) {
    throw new ConfigError("The database's host, hostaddr and port must be lists of one length. One port serves all.");
  }
  const entries = Array.from({ length: count }, (_, at) => ({
    servers: serversAt(hosts[at] ?? "", addresses[at] ?? "", portOf(ports[at] ?? ports[0])),
    turn: parameters.load_balance_hosts === "random" ? Math.random() : at,
  }));
  return entries.sort((left, right) => left.turn - right.turn).flatMap(({ servers }) => servers);
}

function serversAt(host: string, address: string, port: number): Server[] {
  if (address) {
    if (!isIP(address)) throw new ConfigError("The database's hostaddr must be an IP address.");
    return [{ host: host || address, port, endpoint: { host: address, port } }];
  }
  if (host.startsWith("@")) throw new ConfigError("The database's host is an abstract socket, which is not supported.");
  const socketIn = (folder: string): string => `${folder}/.s.PGSQL.${port}`;
  if (host) return [{ host, port, endpoint: isAbsolute(host) ? { path: socketIn(host) } : { host, port } }];

  const folder = DEFAULT_SOCKET_FOLDERS.find((each) => existsSync(socketIn(each)));
  const guesses = folder ? [{ host: folder, port, endpoint: { path: socketIn(folder) }, isGuess: true }] : [];
  return [...guesses, ...serversAt("localhost", "", port)];
}

function portOf(written = ""): number {
  const port = Number(written || 5432);
  if (/^[\d\s]*$/.test(written) && port >= 1 && port <= 65535) return port;
  throw new ConfigError("The database's port must be a number from 1 to 65535.");
}
