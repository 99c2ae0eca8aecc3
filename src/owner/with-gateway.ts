import type { RoleView } from "../gateway/enforcer.ts";
import { Gateway } from "../gateway/gateway.ts";
import type { Caller } from "../gateway/operation.ts";
import type { NeededRoles } from "../gateway/start-up.ts";
import type { SharedOptions } from "./options.ts";

export function callerOf(options: SharedOptions): Caller {
  return { role: options.role, variables: options.var };
}

export async function withGateway<Result>(
  options: SharedOptions,
  needed: NeededRoles,
  work: (gateway: Gateway) => Promise<Result>,
): Promise<Result> {
  const gateway = await Gateway.open({ ...options, log: options.tell }, needed);
  try {
    return await work(gateway);
  } finally {
    await gateway.close();
  }
}

/** For a command that covers every role, unless `--role` names one. */
export function withViews<Result>(
  options: SharedOptions,
  work: (gateway: Gateway, views: readonly RoleView[]) => Promise<Result>,
): Promise<Result> {
  const caller = options.role === undefined ? undefined : callerOf(options);
  return withGateway(options, caller ?? "every role", async (gateway) =>
    work(gateway, await gateway.owner.views(caller)),
  );
}
