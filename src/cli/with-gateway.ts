import { Gateway } from "../gateway/gateway.ts";
import type { Caller } from "../gateway/operation.ts";
import type { SharedOptions } from "./options.ts";
import { tell } from "./terminal.ts";

export function callerOf(options: SharedOptions): Caller {
  return { role: options.role, variables: options.var };
}

export async function withGateway<Result>(
  options: SharedOptions,
  work: (gateway: Gateway) => Promise<Result>,
): Promise<Result> {
  const gateway = await Gateway.open({ ...options, log: tell });
  try {
    return await work(gateway);
  } finally {
    await gateway.close();
  }
}
