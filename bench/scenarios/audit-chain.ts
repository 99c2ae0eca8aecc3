import { appendFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ChainKey, START } from "../../src/gateway/audit/chain-format.ts";
import { AuditLog } from "../../src/gateway/audit/log.ts";
import { PolicyFile } from "../../src/gateway/policy-file.ts";
import { toSettings } from "../../src/gateway/settings.ts";
import { inMs, interleave } from "../measure.ts";
import { POLICY } from "../shop.ts";
import { entryOf, measure } from "./audit.ts";

const KEY = "a key for the benchmark, and for nothing else";
const LINES_PER_WRITE = 10_000;
const CALLS_PER_ROUND = 200;
const COLUMNS = ["orders.id", "orders.customer_id", "orders.amount", "customers.id", "customers.country"];

export default async function ({ folder, scale, report }) {
  const [key, log] = ["audit.key", "chained.log"].map((name) => join(folder, name));
  writeFileSync(key, KEY);
  const { plain, chained } = await interleave(
    { plain: writing(folder, "plain"), chained: writing(folder, "signed", key) },
    { rounds: 101, warmUps: 10 },
  );
  const [without, withChain] = [plain, chained].map((time) => time / CALLS_PER_ROUND);
  const detail = `${inMs(without)} without, ${inMs(withChain)} with`;
  report("chaining adds to a call", withChain - without, "ms", { atMost: 0.05, detail });

  const lines = 1_000_000 * scale;
  for (const [label, writerOf] of [
    ["one writer", () => 0],
    ["a writer for each line", (number) => number],
  ]) {
    writeChained(log, lines, writerOf);
    const ran = await measure(["audit", "--verify", log, "--key-file", key]);
    if (!ran.head.includes(`: ${lines.toLocaleString("en-US")} chained lines`))
      throw new Error("audit --verify gave a wrong result.");
    const size = `${Math.round(statSync(log).size / 2 ** 20)} MB of log`;
    report(`--verify, ${lines} lines, ${label}`, ran.time / 1000, "s", { atMost: 10 * scale, detail: size });
    report(`--verify, ${label}: private memory`, ran.megabytes, "MB", { atMost: 150 * scale });
    rmSync(log);
  }
}

/** The log's part of a call, which is all that the key changes. */
function writing(folder, name, audit_key_file) {
  const policy = join(folder, `${name}.json`);
  writeFileSync(policy, JSON.stringify({ ...POLICY, audit_key_file }));
  const log = new AuditLog(join(folder, `${name}.log`), new PolicyFile(policy), toSettings({ policy }));
  const { timestamp: _, ...entry } = { ...entryOf(1), columns: COLUMNS };
  return () => {
    for (let call = 0; call < CALLS_PER_ROUND; call++) log.write(entry);
  };
}

function writeChained(log, lines, writerOf) {
  const key = new ChainKey(KEY);
  let after = [START];
  for (let first = 0; first < lines; first += LINES_PER_WRITE) {
    const block = Array.from({ length: LINES_PER_WRITE }, (_, at) => {
      const writer = writerOf(first + at)
        .toString(16)
        .padStart(16, "0");
      const { line, hash } = key.sign(JSON.stringify({ ...entryOf(first + at), columns: COLUMNS }), writer, { after });
      after = [after.at(-1), hash];
      return `${line}\n`;
    });
    appendFileSync(log, block.join(""));
  }
}
