import { ConfigError } from "../errors.ts";

export function wholeNumber(flag: string, written: string): number {
  if (!/^[1-9]\d{0,8}$/.test(written)) throw new ConfigError(`${flag} must be a whole number above zero.`);
  return Number(written);
}
