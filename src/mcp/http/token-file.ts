import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { setTimeout } from "node:timers/promises";
import * as z from "zod";
import { ConfigError, messageOf } from "../../errors.ts";
import { subjectName } from "./signed-in.ts";

const OWNER_ONLY = 0o600;
const LONGEST_LOCK_WAIT_MS = 5000;
const LOCK_RETRY_MS = 20;

// A released format. Strict, because an unknown key may have been meant to restrict the token.
const storedToken = z.strictObject({
  sha256: z.string().regex(/^[0-9a-f]{64}$/),
  subject: subjectName,
  role: z.string().optional(),
  variables: z.record(z.string(), z.string()).optional(),
  created_at: z.iso.datetime(),
  expires_at: z.iso.datetime().optional(),
});
const tokenDocument = z.strictObject({
  version: z.literal(1, "this release reads version 1"),
  tokens: z.array(storedToken),
});

export type StoredToken = z.infer<typeof storedToken>;

/** Named after the policy, so that two policies in one folder do not honour each other's tokens. */
export function tokenFileOf(policyFile: string): string {
  return `${policyFile}.tokens.json`;
}

/** A token is 256 random bits, so a fast hash is enough. */
export function hashOf(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

export function hasExpired({ expires_at }: StoredToken): boolean {
  return expires_at !== undefined && Date.parse(expires_at) <= Date.now();
}

export function readTokens(file: string): StoredToken[] {
  return parseTokens(readTokenText(file), file);
}

/** Undefined if there is no such file. */
export function readTokenText(file: string): string | undefined {
  try {
    return new TextDecoder().decode(fs.readFileSync(file));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw new ConfigError(`${file}: cannot read the tokens: ${messageOf(error)}`);
  }
}

export function parseTokens(text: string | undefined, file: string): StoredToken[] {
  if (text === undefined) return [];
  const damaged = (cause: string): ConfigError =>
    new ConfigError(`${file}: cannot read the tokens: ${cause}. Mend the file, or delete it to revoke them all.`);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw damaged("it is not JSON");
  }
  const { data, error } = tokenDocument.safeParse(value);
  if (data) return data.tokens;
  throw damaged([error.issues[0]?.path.join("."), error.issues[0]?.message].filter(Boolean).join(": "));
}

/** The lock file becomes the new token file: writers take turns, and a reader sees the old list or the new one. */
export async function updateTokens(link: string, change: (tokens: StoredToken[]) => StoredToken[]): Promise<void> {
  const file = fs.existsSync(link) ? fs.realpathSync(link) : link;
  const lock = `${file}.lock`;
  const descriptor = await createLock(lock);
  // Nothing is awaited from here on, so that no signal handler can run while the lock is held.
  try {
    try {
      fs.writeFileSync(descriptor, `${JSON.stringify({ version: 1, tokens: change(readTokens(file)) }, null, 2)}\n`);
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
    fs.renameSync(lock, file);
  } catch (error) {
    fs.rmSync(lock, { force: true });
    throw error instanceof ConfigError ? error : cannotWrite(file, error);
  }
}

async function createLock(lock: string): Promise<number> {
  for (let waited = 0; waited < LONGEST_LOCK_WAIT_MS; waited += LOCK_RETRY_MS) {
    try {
      return fs.openSync(lock, "wx", OWNER_ONLY);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw cannotWrite(lock, error);
    }
    await setTimeout(LOCK_RETRY_MS);
  }
  throw new ConfigError(`${lock} exists, so nothing was changed. If no other token command is running, delete it.`);
}

function cannotWrite(file: string, error: unknown): ConfigError {
  return new ConfigError(`${file}: cannot write the tokens: ${messageOf(error)}`);
}
