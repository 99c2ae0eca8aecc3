import type { Target } from "../../engine.ts";
import type { Client } from "./client.ts";
import { Connector } from "./connect/connector.ts";

/** One connection outside the pool, and so outside its read-only transactions. It is for a scratch server alone. */
export async function openClient(target: Target): Promise<Client> {
  return new Connector(target).connect();
}
