import { createReadStream, existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { ConfigError, messageOf } from "../../errors.ts";
import { ChainKey, HASH_DIGITS, timestampOf, withoutByteOrderMark } from "../../gateway/audit/chain-format.ts";
import { auditKeyOf, readAuditKey, toSettings } from "../../gateway/settings.ts";
import { readPolicy } from "../../policy/policy.ts";
import { counted } from "../counted.ts";
import type { OnProgress, SharedOptions } from "../options.ts";
import { ChainVerifier } from "./chain-verifier.ts";
import { LineSplitter } from "./line-splitter.ts";
import { logFileOf } from "./log-reader.ts";
import type { Verdict } from "./verdict.ts";

const BLOCK_BYTES = 256 * 1024;
const HASH = new RegExp(`^[0-9a-f]{${HASH_DIGITS}}$`);

export interface VerifyOptions extends SharedOptions {
  /** In any order. Without any, the log that the other options name. */
  readonly files: readonly string[];
  readonly keyFile?: readonly string[];
  readonly expect?: readonly string[];
}

export async function verify(options: VerifyOptions, onProgress: OnProgress): Promise<Verdict> {
  const expected = options.expect?.map((hash) => hash.trim().toLowerCase()) ?? [];
  if (!expected.every((hash) => HASH.test(hash))) {
    throw new ConfigError(`--expect takes the ${HASH_DIGITS} hex digits that --verify printed as a last hash.`);
  }
  const files =
    options.files.length > 0 ? await oldestFirst(options.files.map((file) => resolve(file))) : [logFileOf(options)];
  const verifier = new ChainVerifier(keysOf(options).map((secret) => new ChainKey(secret)));
  let read = 0;
  for (const file of files) {
    verifier.startFile(file);
    const splitter = new LineSplitter();
    for await (const bytes of blocksOf(file)) {
      for (const line of splitter.push(bytes)) {
        verifier.add(line);
        read++;
        if (verifier.hasSeenEnough) return verifier.verdict(expected);
      }
      onProgress(`Read ${counted(read, "line")}`);
    }
    verifier.add(splitter.unfinished, true);
  }
  return verifier.verdict(expected);
}

/** By their first lines, since a shell sorts `audit.log*` otherwise. A pipe can be read only once, so it goes as given. */
async function oldestFirst(files: readonly string[]): Promise<readonly string[]> {
  if (!files.every((file) => existsSync(file) && statSync(file).isFile())) return files;
  const dated: { file: string; beganAt: number }[] = [];
  for (const file of files) {
    const blocks = blocksOf(file);
    const { value: head = "" } = await blocks.next();
    await blocks.return(undefined);
    dated.push({ file, beganAt: Date.parse(timestampOf(withoutByteOrderMark(head)) ?? "") || 0 });
  }
  return dated.sort((left, right) => left.beganAt - right.beganAt).map(({ file }) => file);
}

/** With --key-file the policy is not read, since an auditor may have only the log and its keys. */
function keysOf(options: VerifyOptions): string[] {
  if (options.keyFile) {
    return options.keyFile.map((file) =>
      readAuditKey(file, (cause) => new ConfigError(`--key-file ${file}: ${cause}`)),
    );
  }
  if (!(options.policy ?? process.env.MCP_POLICY_PATH)) {
    throw new ConfigError(
      "--verify needs the key. Name the policy with --policy FILE, or the key with --key-file FILE.",
    );
  }
  const settings = toSettings(options);
  const key = auditKeyOf(readPolicy(settings.policyFile), settings);
  if (key !== undefined) return [key];
  throw new ConfigError(
    `${settings.policyFile}: the policy has no audit_key_file, so no line is chained under it. ` +
      "Add one, or name an earlier key with --key-file FILE.",
  );
}

async function* blocksOf(file: string): AsyncGenerator<string> {
  const stored = createReadStream(file, { highWaterMark: BLOCK_BYTES });
  // A failure reaches the loop below.
  const stream: Readable = file.endsWith(".gz") ? pipeline(stored, createGunzip(), () => {}) : stored;
  try {
    yield* stream.setEncoding("latin1");
  } catch (error) {
    throw new ConfigError(`${file}: cannot read the audit log: ${messageOf(error)}`);
  }
}
