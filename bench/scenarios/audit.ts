import { appendFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { measureCommand } from "../command.ts";
import { POLICY, shopDatabase } from "../shop.ts";

const LINES_PER_WRITE = 10_000;
/** Below the log's size, so a reader that kept the log would miss it. */
const MOST_MEGABYTES = 200;

export default async function ({ folder, scale, report }) {
  const lines = 1_000_000 * scale;
  const [log, policy, page] = ["long.log", "review.json", "review.html"].map((name) => join(folder, name));
  for (let first = 0; first < lines; first += LINES_PER_WRITE) {
    appendFileSync(
      log,
      Array.from({ length: LINES_PER_WRITE }, (_, at) => `${JSON.stringify(entryOf(first + at))}\n`).join(""),
    );
  }
  writeFileSync(policy, JSON.stringify({ ...POLICY, database: shopDatabase(folder, 2_000_000 * scale) }));
  report(`a log of ${lines} lines`, statSync(log).size / 2 ** 20, "MB");

  const refused = lines / 20;
  const commands = [
    ["audit --summary", ({ head }) => head.startsWith(`${lines.toLocaleString("en-US")} calls`)],
    ["audit --decision denied --json", ({ lineCount }) => lineCount === refused],
    ["audit", ({ lineCount }) => lineCount === 2 * lines + refused],
    ["report", () => readFileSync(page, "utf8").includes(`<b>${refused.toLocaleString("en-US")}</b> refused`)],
  ];
  for (const [command, isRight] of commands) {
    const args = [...command.split(" "), "--audit", log, "--policy", policy];
    const ran = await measure(command === "report" ? [...args, "--out", page] : args);
    if (!isRight(ran)) throw new Error(`${command} gave a wrong result.`);
    report(command, ran.time / 1000, "s");
    report(`${command}: private memory`, ran.megabytes, "MB", { atMost: MOST_MEGABYTES });
  }
}

export function entryOf(number) {
  const outcome =
    number % 20 === 0
      ? { decision: "denied", reason: "Only a read-only SELECT is allowed.", code: "QUERY_REJECTED" }
      : { decision: "allowed", row_count: number % 200, tables: ["customers", "orders"] };
  return {
    timestamp: new Date(Date.UTC(2025, 0, 1) + number * 2500).toISOString(),
    tool: "execute_safe_query",
    sql: `SELECT c.country, o.amount FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = ${number}`,
    ...outcome,
    duration_ms: (number % 90) / 10,
    policy: "0123456789abcdef".repeat(4),
    subject: `caller-${number % 50}`,
  };
}

export async function measure(args) {
  let [head, lineCount] = ["", 0];
  const measured = await measureCommand(args, (chunk) => {
    head ||= chunk.toString();
    for (let at = chunk.indexOf("\n"); at >= 0; at = chunk.indexOf("\n", at + 1)) lineCount++;
  });
  return { head, lineCount, ...measured };
}
