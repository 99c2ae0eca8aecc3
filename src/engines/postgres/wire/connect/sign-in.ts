import { ConfigError } from "../../../../errors.ts";
import type { ConnectionParameters } from "./parameters.ts";

// The driver answers any request for the password, and believes any server that says it is ready. This check sees each
// message first, so a server that asks in a way that the owner has ruled out is sent nothing.

const AUTHENTICATION = "R".charCodeAt(0);
const ERROR_OR_NOTICE = [..."EN"].map((letter) => letter.charCodeAt(0));

const OK = 0;
const SASL = 10;
/** The requests that a server sends for each method, in order, by their codes in the protocol. */
const REQUESTS = new Map([
  ["none", [OK]],
  ["password", [3, OK]],
  ["md5", [5, OK]],
  // In the third the server proves that it knows the password too, which the driver checks.
  ["scram-sha-256", [SASL, 11, 12, OK]],
]);
const METHODS = [...REQUESTS.keys(), "gss", "sspi", "oauth"];

/** The methods that `require_auth` leaves, of those that can be used here. */
export function allowedMethods({ require_auth }: ConnectionParameters): string[] {
  if (!require_auth) return [...REQUESTS.keys()];
  const written = require_auth.split(",");
  const isNegated = require_auth.startsWith("!");
  const listed = METHODS.filter((method) => written.includes(isNegated ? `!${method}` : method));
  if (listed.length !== written.length) {
    throw new ConfigError(
      `The database's require_auth must list some of ${METHODS.join(", ")}: each once, and all or none with a ! before it.`,
    );
  }
  const allowed = [...REQUESTS.keys()].filter((method) => listed.includes(method) !== isNegated);
  if (allowed.length > 0) return allowed;
  throw new ConfigError("The database's require_auth leaves only gss, sspi or oauth, which are not supported.");
}

/** Returns the check for one connection's messages. It stays for the whole session, where no request may come. */
export function signInCheck(parameters: ConnectionParameters, isEncrypted: boolean): (message: Buffer) => void {
  let awaited: number[] | undefined;
  return (message) => {
    if (message[0] !== AUTHENTICATION) {
      if (awaited?.length === 0 || ERROR_OR_NOTICE.includes(message[0] as number)) return;
      throw new Error("the server went on without finishing the sign-in");
    }
    awaited ??= acceptMethod(message, parameters, isEncrypted);
    if (message.readInt32BE(5) !== awaited.shift())
      throw new Error("the server did not keep to the steps of the sign-in");
  };
}

/** Returns the requests that must come, starting with this first one. */
function acceptMethod(request: Buffer, parameters: ConnectionParameters, isEncrypted: boolean): number[] {
  const code = request.readInt32BE(5);
  const [method, requests] = [...REQUESTS].find(([, [first]]) => first === code) ?? [];
  // The list ends at its first empty name.
  const [list = ""] = code === SASL ? request.toString("utf8", 9).split("\0\0") : [];
  const mechanisms = list.split("\0");
  if (!method || !requests || (code === SASL && !mechanisms.some((name) => name.startsWith("SCRAM-SHA-256")))) {
    throw new Error("the server wants a sign-in that is not supported, such as Kerberos or OAuth");
  }
  if (!allowedMethods(parameters).includes(method)) {
    throw new Error(`the server's sign-in method is "${method}", which require_auth does not allow`);
  }
  if (parameters.channel_binding === "require" && !(isEncrypted && mechanisms.includes("SCRAM-SHA-256-PLUS"))) {
    throw new Error("the server does not offer SCRAM bound to TLS, which channel_binding=require needs");
  }
  return [...requests];
}
