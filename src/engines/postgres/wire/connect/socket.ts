import { once } from "node:events";
import { Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { messageOf } from "../../../../errors.ts";
import { type ConnectionParameters, isTlsRequired } from "./parameters.ts";
import type { Server } from "./servers.ts";
import { ALPN_PROTOCOL, tlsOptions } from "./tls-options.ts";

/** Its length, and the code that the protocol gives it. */
const SSL_REQUEST = Buffer.from([0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f]);

/** The server was not reached, so the next one may be tried. */
export class Unreachable extends Error {}

/** The TLS handshake failed. */
export class TlsFailed extends Error {}

/** `signal` destroys the socket, at any time in its life. With `triesTls`, it is plain only if sslmode allows that. */
export async function openSocket(
  { host, endpoint }: Server,
  parameters: ConnectionParameters,
  triesTls: boolean,
  signal: AbortSignal,
): Promise<Socket> {
  // Whoever waits on the socket hears of its errors.
  const socket = new Socket({ signal }).on("error", () => {});
  try {
    await once(socket.connect(endpoint), "connect").catch((error) => {
      throw new Unreachable((error instanceof AggregateError ? error.errors : [error]).map(messageOf).join("; "));
    });
    const { keepalives = 1, keepalives_idle = 0, sslnegotiation, sslmode } = parameters;
    socket.setNoDelay(true).setKeepAlive(Number(keepalives) !== 0, Math.max(0, Number(keepalives_idle)) * 1000);
    if (!triesTls) return socket;
    if (sslnegotiation === "direct" || (await agreesToTls(socket))) return await encrypt(socket, parameters, host);
    if (isTlsRequired(sslmode)) throw new Error(`the server does not support SSL, which sslmode=${sslmode} needs`);
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

async function agreesToTls(socket: Socket): Promise<boolean> {
  socket.write(SSL_REQUEST);
  const answer = String(await Promise.race([once(socket, "data"), once(socket, "close")]));
  // Anything after the one letter was not protected, and could be anyone's.
  if (answer === "S" || answer === "N") return answer === "S";
  throw new Error("the server gave no valid answer when it was asked for TLS");
}

async function encrypt(socket: Socket, parameters: ConnectionParameters, host: string): Promise<Socket> {
  const secure = connectTls({ ...tlsOptions(parameters, host), socket }).on("error", () => {});
  const closed = new Promise((_, reject) => socket.once("close", () => reject(new Error("the connection was closed"))));
  await Promise.race([once(secure, "secureConnect"), closed]).catch((error) => {
    throw new TlsFailed(`TLS failed: ${messageOf(error).trim()}`);
  });
  // Without the request above, nothing else shows that this is not some other service with the same certificate.
  if (parameters.sslnegotiation === "direct" && secure.alpnProtocol !== ALPN_PROTOCOL) {
    throw new Error("the server did not confirm that it is PostgreSQL, which sslnegotiation=direct needs");
  }
  return secure;
}
