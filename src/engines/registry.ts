import { ConfigError } from "../errors.ts";
import type { Descriptor, Engine, Target } from "./engine.ts";
import { mysql } from "./mysql/descriptor.ts";
import { postgres } from "./postgres/descriptor.ts";
import { sqlite } from "./sqlite/descriptor.ts";
import { trino } from "./trino/descriptor.ts";

export const ENGINES: readonly Descriptor[] = [sqlite, postgres, mysql, trino];

export function descriptorOf(address: string): Descriptor {
  const descriptor = ENGINES.find((engine) => engine.owns(address));
  if (descriptor) return descriptor;
  throw new ConfigError(`The database must be ${ENGINES.map(({ addresses }) => addresses).join(" or ")}.`);
}

export async function openEngine(target: Target): Promise<Engine> {
  const descriptor = descriptorOf(target.address);
  if (target.passwordCommand !== undefined && !descriptor.signIn) {
    throw new ConfigError(`--password-command has no use here: ${descriptor.addresses} has no password.`);
  }
  return descriptor.open(target);
}
