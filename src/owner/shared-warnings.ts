import { ConfigError } from "../errors.ts";
import type { RoleView } from "../gateway/enforcer.ts";
import type { Gateway } from "../gateway/gateway.ts";

/** Warnings that are not about one role. `check` and `report` both show them. */
export interface SharedWarnings {
  readonly warnings: readonly string[];
  /** The engine's advice on how the database is reached. Some lines are SQL to paste. */
  readonly advice: readonly string[];
}

export async function sharedWarningsFor(gateway: Gateway, views: readonly RoleView[]): Promise<SharedWarnings> {
  const advice = await gateway.owner.advise(views);
  return { warnings: await keyWarningsFor(gateway, views), advice };
}

export async function keyWarningsFor({ owner }: Gateway, views: readonly RoleView[]): Promise<string[]> {
  try {
    if (views.some(({ disclosure }) => disclosure.usesPseudonyms)) await owner.pseudonymKey();
    return [];
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    // Only a warning, so that CI can check for drift without the secret.
    return [`The server will not start without its key. ${error.message}`];
  }
}
