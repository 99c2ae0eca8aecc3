import type { Descriptor } from "../engines/engine.ts";
import { descriptorOf, ENGINES } from "../engines/registry.ts";
import type { Dialect } from "../sql/dialect.ts";

// What commands may know of an engine. Only a gateway opens one.

export const KINDS_OF_ADDRESS = ENGINES.map(({ addresses }) => addresses).join(" or ");

export function signInOf(address: string): Descriptor["signIn"] {
  return descriptorOf(address).signIn;
}

/** The dialect of the database at `address`, or every dialect if that is not known. */
export function possibleDialects(address: string | undefined): Promise<Dialect[]> {
  return Promise.all((address ? [descriptorOf(address)] : ENGINES).map((engine) => engine.loadDialect()));
}
