import type { Target } from "../../engine.ts";
import { Client } from "./client.ts";
import { poolConfigs } from "./pool-configs.ts";

/** One connection outside the pool, and so outside its read-only transactions. It is for a scratch server alone. */
export async function openClient({ address }: Target): Promise<Client> {
  let failure: unknown;
  for (const config of poolConfigs(address)) {
    const client = new Client(config);
    try {
      await client.connect();
      return client;
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}
