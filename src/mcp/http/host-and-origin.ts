import type { IncomingMessage } from "node:http";
import { localhostAllowedHostnames, validateHostHeader, validateOriginHeader } from "@modelcontextprotocol/server";
import type { HttpSettings } from "../../policy/http-settings.ts";
import { Rejection } from "./rejection.ts";

/** Keeps web pages out, those that point a name of their own at this address (DNS rebinding) included. */
export function checkHostAndOrigin({ headers }: IncomingMessage, settings: HttpSettings, boundHost: string): void {
  const { url, allowed_hosts = [], allowed_origins = [] } = settings;
  const loopback = localhostAllowedHostnames();
  const hosts = [...loopback, boundHost, ...allowed_hosts, ...(url ? [new URL(url).hostname] : [])];
  if (!validateHostHeader(headers.host, hosts).ok) {
    throw new Rejection(403, "This Host is not allowed. The owner can add it to http.allowed_hosts.");
  }
  const { origin = "" } = headers;
  if (!allowed_origins.includes(origin) && !validateOriginHeader(origin, loopback).ok) {
    throw new Rejection(403, "This Origin is not allowed. The owner can add it to http.allowed_origins.");
  }
}
