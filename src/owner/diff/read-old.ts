import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { ConfigError, messageOf } from "../../errors.ts";
import { parsePolicy } from "../../policy/policy.ts";
import type { OldPolicy } from "./old-policy.ts";
import { type Snapshot, snapshot } from "./snapshot.ts";

const LARGEST_BYTES = 128 * 1024 * 1024;
/** A policy's `roles` is a map, and it has no key `drifted`. */
const SAVED_CHECK = /^\s*\{[\s\S]*"drifted"\s*:\s*(true|false)/;

/** Takes a policy or saved `check --json`, from a file, a pipe or, for `-`, standard input. */
export async function readOld(file: string): Promise<OldPolicy | Snapshot> {
  const text = await readText(file);
  if (!SAVED_CHECK.test(text)) return { text, policy: parsePolicy(text, file) };
  const advice =
    "Save the whole output of `check --json`, without --risky or --scan, while the policy fits its database.";
  let saved: unknown;
  try {
    saved = JSON.parse(text);
  } catch (error) {
    throw new ConfigError(`${file}: this is not valid JSON: ${messageOf(error)}. ${advice}`);
  }
  const { data, error } = snapshot.safeParse(saved);
  if (data) return data;
  throw new ConfigError(`${file}: ${error.issues[0]?.path.join(".")} is missing or not as check writes it. ${advice}`);
}

async function readText(file: string): Promise<string> {
  let bytes: Buffer;
  try {
    bytes = await buffer(createReadStream(file, { fd: file === "-" ? 0 : undefined, end: LARGEST_BYTES }));
    if (bytes.length > LARGEST_BYTES) throw new Error("it is larger than 128 MiB");
  } catch (error) {
    throw new ConfigError(`${file}: cannot read it: ${messageOf(error)}`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new ConfigError(`${file}: this is not UTF-8 text. Save it with the encoding UTF-8.`);
  }
}
