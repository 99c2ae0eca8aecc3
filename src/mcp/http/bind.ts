import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { ConfigError, messageOf } from "../../errors.ts";

export interface ListenAddress {
  /** The option that gave it, for error messages. */
  readonly option: string;
  /** As a URL spells it. */
  readonly host: string;
  /** Zero takes a free one. */
  readonly port: number;
}

/** Returns the start of the server's URLs, or throws a `ConfigError`. */
export async function bind(
  server: Server,
  { option, host, port }: ListenAddress,
  tellOwner: (message: string) => void,
): Promise<string> {
  try {
    await once(server.listen(port, host.replace(/^\[|\]$/g, "")), "listening");
  } catch (error) {
    throw new ConfigError(`Cannot listen on ${host}:${port}: ${messageOf(error)}. Choose another with ${option}.`);
  }
  server.on("error", (error) => tellOwner(`Cannot accept a connection: ${error.message}`));
  return `http://${host}:${(server.address() as AddressInfo).port}`;
}
