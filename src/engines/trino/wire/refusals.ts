import { Refusal } from "../../../errors.ts";
import { unavailable } from "../../../guard/refusals.ts";

/** By HTTP status. The reply's own text is never shown, since a proxy may echo the credential or the query in it. */
const CAUSES: Readonly<Record<number, string>> = {
  400: "It did not understand the request. Check the port, and ssl and timezone in the URL.",
  401: "The password or token is missing, wrong or expired. Check TRINO_PASSWORD, TRINO_TOKEN or --password-command, and auth in the URL.",
  403: "The URL's user may not sign in this way: the cluster may require TLS, or the credential may be someone else's.",
  404: "It is no Trino coordinator, or has forgotten the query, as after a restart.",
  410: "It no longer has that page of the result.",
  429: "It limits the rate of requests, and the wait would outlast the deadline.",
  431: "The request's headers are too large. Raise http-server.max-request-header-size, and the limit of any proxy.",
};

export function httpFailure(origin: string, status: number): Refusal {
  const redirect = status >= 300 && status < 400 ? "Redirects are not followed: name the coordinator in the URL." : "";
  return unavailable(`${origin} answered with HTTP ${status}. ${CAUSES[status] ?? redirect}`.trim());
}

export function networkFailure(origin: string, { code = "", message }: NodeJS.ErrnoException): Refusal {
  if (code === "EPROTO") return unavailable(`TLS with ${origin} failed. If it speaks plain HTTP, add ssl=false.`);
  const advice = /SELF_SIGNED|UNABLE_TO_/.test(code) ? " Name its certificate's authority with ssl-ca." : "";
  return unavailable(`The connection to ${origin} failed: ${message || code}.${advice}`);
}

/** Trino reports these as a query's own error, although no query could pass. Undefined for any other denial. */
export function sessionDenied(message: string): Refusal | undefined {
  if (/^Access Denied: User .* cannot impersonate user/.test(message)) {
    return unavailable("The password or token is someone else's, who may not act as the URL's user.");
  }
  if (message.startsWith("Access Denied: Cannot set system session property")) {
    return unavailable("Let the user set the session properties query_max_run_time and query_max_scan_physical_bytes.");
  }
  return undefined;
}

export function foreignNextUri(origin: string, named: string): Refusal {
  return unavailable(
    `${origin} sent a nextUri on ${named}, which is not followed. Behind a proxy, set ` +
      "http-server.process-forwarded=true on the coordinator.",
  );
}

export function pageTooLarge(megabytes: number): Refusal {
  return new Refusal("RESOURCE_LIMIT", `A part of the result is larger than ${megabytes} MB.`, {
    hint: "Select fewer or shorter values, for example with substr().",
  });
}
