import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { ConfigError, messageOf } from "../../errors.ts";
import { parsePolicy, readPolicyText } from "../../policy/policy.ts";

const BYTE_ORDER_MARK = "\uFEFF";

/** Replaces the policy in one step, since a running server reads it on every call. Keeps its mode, owner and links. */
export function replacePolicy(file: string, before: string, after: string): void {
  if (after === before) return;
  parsePolicy(after, `${file} (as it would be after the edit, so it was left alone)`);
  if (readPolicyText(file) !== before) throw new ConfigError(`${file} was changed meanwhile. Run the command again.`);
  const target = fs.realpathSync(file);
  const temporary = `${target}.${randomUUID()}.tmp`;
  try {
    // A rename would get past a file that its owner made read-only.
    fs.accessSync(target, fs.constants.W_OK);
    const { mode, uid, gid } = fs.statSync(target);
    const mark = fs.readFileSync(target, "utf8").startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
    fs.writeFileSync(temporary, mark + after, { flag: "wx", mode: 0o600, flush: true });
    fs.chownSync(temporary, uid, gid);
    fs.chmodSync(temporary, mode);
    fs.renameSync(temporary, target);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw new ConfigError(`${file}: cannot write the policy: ${messageOf(error)}`);
  }
}
