import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "./files.ts";

/**
 * Returns the path of a file by its name. `ca` has signed `server` (for localhost) and `client` (for the role
 * certified), and `other` has signed nothing. Each has a `.crt` and a `.key`; `locked.key` is the client's, under the
 * password "open sesame". `clean.crl` revokes nothing. `revoked.crl` and the folder `crls` revoke the server's.
 */
export function makeCertificates() {
  const folder = tempFolder();
  const path = (name) => join(folder, name);
  const openssl = (line, ...more) =>
    execFileSync("openssl", [...line.split(" "), ...more], { cwd: folder, stdio: "pipe" });
  const make = (name, subject, ...more) =>
    openssl(
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${subject} -keyout ${name}.key -out ${name}.crt`,
      ...more,
    );
  for (const name of ["ca", "other"]) make(name, name);
  make("server", "localhost", "-CA", "ca.crt", "-CAkey", "ca.key");
  make("client", "certified", "-CA", "ca.crt", "-CAkey", "ca.key");
  openssl("pkey -in client.key -aes128 -out locked.key -passout", "pass:open sesame");

  writeFileSync(path("index"), "");
  writeFileSync(path("ca.cnf"), "[ca]\ndefault_ca=own\n[own]\ndatabase=index\ndefault_md=sha256\ndefault_crl_days=2\n");
  const asAuthority = (line) => openssl(`ca -config ca.cnf -cert ca.crt -keyfile ca.key ${line}`);
  asAuthority("-gencrl -out clean.crl");
  asAuthority("-revoke server.crt");
  asAuthority("-gencrl -out revoked.crl");
  mkdirSync(path("crls"));
  copyFileSync(path("revoked.crl"), path("crls/revoked.crl"));
  openssl("rehash crls");
  return path;
}
