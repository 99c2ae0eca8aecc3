import { existsSync, readdirSync, readFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import {
  type ConnectionOptions,
  checkServerIdentity,
  createSecureContext,
  type SecureContextOptions,
  type SecureVersion,
} from "node:tls";
import { messageOf } from "../../../../errors.ts";
import { defaultFile } from "./default-files.ts";
import type { ConnectionParameters } from "./parameters.ts";

export const ALPN_PROTOCOL = "postgresql";

/** Reads the files anew for each connection, so that a renewed certificate needs no restart. */
export function tlsOptions(parameters: ConnectionParameters, host: string): ConnectionOptions {
  const { sslmode, sslrootcert, sslsni } = parameters;
  const rootFile = sslrootcert === "system" ? undefined : (sslrootcert ?? existing(defaultFile("root.crt")));
  // Anyone can get a certificate from a public authority, so that check is worth nothing without the name's.
  if (sslmode === "verify-ca" && !rootFile) throw new Error("sslmode=verify-ca needs sslrootcert, or a root.crt");
  const verifies = rootFile !== undefined || sslmode === "verify-full";
  const crl = revocationLists(parameters, rootFile !== undefined);
  if (crl && !verifies) throw new Error("sslcrl and sslcrldir need sslrootcert, or sslmode=verify-full");

  return {
    secureContext: secureContext({
      // Without these, Node.js checks against its own list of authorities.
      ca: rootFile === undefined ? undefined : pemBlocks("sslrootcert", rootFile, "CERTIFICATE"),
      crl,
      ...clientCertificate(parameters),
      minVersion: parameters.ssl_min_protocol_version as SecureVersion,
      maxVersion: parameters.ssl_max_protocol_version as SecureVersion,
    }),
    rejectUnauthorized: verifies,
    checkServerIdentity: (_, certificate) =>
      sslmode === "verify-full" ? checkServerIdentity(host, certificate) : undefined,
    servername: sslsni === "0" || isIP(host) ? undefined : host,
    ALPNProtocols: [ALPN_PROTOCOL],
  };
}

function revocationLists({ sslcrl, sslcrldir }: ConnectionParameters, hasRootFile: boolean): string[] | undefined {
  const file = sslcrl ?? (hasRootFile && !sslcrldir ? existing(defaultFile("root.crl")) : undefined);
  const lists = file ? pemBlocks("sslcrl", file, "X509 CRL") : [];
  if (!sslcrldir) return file ? lists : undefined;
  const hashed = reading("sslcrldir", () => readdirSync(sslcrldir)).filter((name) => /^[\da-f]{8}\.r\d+$/.test(name));
  if (hashed.length === 0) throw new Error("sslcrldir holds no list. Prepare it with `openssl rehash`");
  return [...lists, ...hashed.flatMap((name) => pemBlocks("sslcrldir", join(sslcrldir, name), "X509 CRL"))];
}

function clientCertificate({ sslcert, sslkey, sslpassword, sslcertmode }: ConnectionParameters): SecureContextOptions {
  const certificateFile = sslcert ?? existing(defaultFile("postgresql.crt"));
  const keyFile = sslkey ?? existing(defaultFile("postgresql.key"));
  if (sslcertmode === "disable" || !certificateFile) return {};
  if (!keyFile && sslcert) throw new Error("sslcert needs sslkey");
  // A certificate alone in the default place is another tool's, which keeps the key in its own format.
  if (!keyFile) return {};
  return {
    cert: reading("sslcert", () => readFileSync(certificateFile)),
    key: reading("sslkey", () => readFileSync(keyFile)),
    passphrase: sslpassword,
  };
}

function secureContext(options: SecureContextOptions): ConnectionOptions["secureContext"] {
  return reading("sslcert, sslkey, sslpassword or sslcrl", () => createSecureContext(options));
}

/** Node.js reads only the first revocation list of a text, and passes over a file that holds no certificate. */
function pemBlocks(parameter: string, file: string, label: string): string[] {
  const text = reading(parameter, () => readFileSync(file, "latin1"));
  const blocks = text.match(new RegExp(`-----BEGIN [A-Z ]*${label}-----[^-]+-----END [A-Z ]*${label}-----`, "g"));
  if (!blocks) throw new Error(`${parameter} cannot be used: ${file} holds no ${label} in PEM format`);
  return blocks;
}

function reading<Result>(parameter: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw new Error(`${parameter} cannot be used: ${messageOf(error)}`);
  }
}

function existing(file: string | undefined): string | undefined {
  return file && existsSync(file) ? file : undefined;
}
