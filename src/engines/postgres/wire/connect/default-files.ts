import { homedir } from "node:os";
import { join } from "node:path";

/** Where libpq looks for a file that no parameter names. Undefined for an account without a home. */
export function defaultFile(
  name: "root.crt" | "root.crl" | "postgresql.crt" | "postgresql.key" | "pgpass.conf",
): string | undefined {
  if (process.platform === "win32") return process.env.APPDATA && join(process.env.APPDATA, "postgresql", name);
  try {
    return name === "pgpass.conf" ? join(homedir(), ".pgpass") : join(homedir(), ".postgresql", name);
  } catch {
    return undefined;
  }
}
