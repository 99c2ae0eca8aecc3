import { onTestFinished, vi } from "vitest";
import { tempFolder } from "./files.ts";

/** For this test, these are the only PG* variables, and the home is empty unless they name another. */
export function usePgEnvironment(variables = {}) {
  const inherited = Object.keys(process.env).filter((name) => name.startsWith("PG"));
  for (const name of inherited) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ HOME: tempFolder(), ...variables })) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}
