import { readFileSync } from "node:fs";
import { ConfigError } from "../../errors.ts";
import { parsePolicy, readPolicyText } from "../../policy/policy.ts";
import { replaceFile, writing } from "../write-file.ts";

const BYTE_ORDER_MARK = "\uFEFF";

export function replacePolicy(file: string, before: string, after: string): void {
  if (after === before) return;
  parsePolicy(after, `${file} (as it would be after the edit, so it was left alone)`);
  if (readPolicyText(file) !== before) throw new ConfigError(`${file} was changed meanwhile. Run the command again.`);
  writing(file, "write the policy", () => {
    const mark = readFileSync(file, "utf8").startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
    replaceFile(file, mark + after);
  });
}
