import { ConfigError } from "../errors.ts";
import type { RoleView } from "../gateway/enforcer.ts";
import type { Gateway } from "../gateway/gateway.ts";
import { auditKeyOf, pseudonymKeyOf } from "../gateway/settings.ts";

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

/** Only warnings, so that CI can check for drift without the secrets. */
export async function keyWarningsFor({ owner, settings }: Gateway, views: readonly RoleView[]): Promise<string[]> {
  const policy = await owner.policy();
  const usesPseudonyms = views.some(({ disclosure }) => disclosure.usesPseudonyms);
  return [...(usesPseudonyms ? [pseudonymKeyOf] : []), auditKeyOf].flatMap((keyOf) => {
    try {
      keyOf(policy, settings);
      return [];
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      return `The server will not start without its key. ${error.message}`;
    }
  });
}
