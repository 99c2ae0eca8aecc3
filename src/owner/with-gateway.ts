import type { SharedOptions } from "../cli/options.ts";
import { tell } from "../cli/terminal.ts";
import { Gateway, type NeededRoles } from "../gateway/gateway.ts";
import type { Caller } from "../gateway/operation.ts";

export function callerOf(options: SharedOptions): Caller {
  return { role: options.role, variables: options.var };
}

/** For a command that covers every role, unless `--role` names one. */
export function rolesShownBy(options: SharedOptions): NeededRoles {
  return options.role === undefined ? "every role" : callerOf(options);
}

export async function withGateway<Result>(
  options: SharedOptions,
  needed: NeededRoles,
  work: (gateway: Gateway) => Promise<Result>,
): Promise<Result> {
  const gateway = await Gateway.open({ ...options, log: tell }, needed);
  try {
    return await work(gateway);
  } finally {
    await gateway.close();
  }
}
