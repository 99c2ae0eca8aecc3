import { execFile, spawnSync } from "node:child_process";
import { createHmac } from "node:crypto";
import {
  appendFileSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { ChainKey } from "../../src/gateway/audit/chain-format.ts";
import { AuditLog } from "../../src/gateway/audit/log.ts";
import { PolicyFile } from "../../src/gateway/policy-file.ts";
import { toSettings } from "../../src/gateway/settings.ts";
import { verify } from "../../src/owner/audit/verify.ts";
import { Random } from "../fuzz/random.ts";
import { CLEAN_ENV, CLI, connect, run } from "../support/command.ts";
import { readAudit, tempFolder, writePolicy, writeSqlite } from "../support/files.ts";
import { open } from "../support/gateway.ts";
import { SHOP, SHOP_POLICY } from "../support/shop.ts";
import { canMount, serveOnSmallDisk } from "../support/small-disk.ts";

const KEY = "a key for the audit log's tests alone";
const RELEASED = '{"timestamp":"2025-03-01T10:00:00.000Z","tool":"query","decision":"allowed"}';
const TORN = '{"timestamp":"2025-03-01T10:00:00.000Z","to';
const db = writeSqlite(SHOP);

function writeKey(secret = KEY) {
  const file = join(tempFolder(), "audit.key");
  writeFileSync(file, `${secret}\n`);
  return file;
}

/** A policy with a key, and the log beside it. */
function newLog() {
  const key = writeKey();
  const policy = writePolicy(
    { ...SHOP_POLICY, database: db, audit_key_file: "audit.key" },
    join(dirname(key), "p.yaml"),
  );
  const file = join(dirname(key), "audit.log");
  const lines = () => readFileSync(file, "utf8").split("\n").slice(0, -1);
  const verdict = (...files) => verify({ policy, files }, () => {});
  return {
    key,
    policy,
    file,
    lines,
    verdict,
    /** Each is a server of its own. */
    writer() {
      const log = new AuditLog(file, new PolicyFile(policy), toSettings({ policy }));
      return (more) => log.write({ tool: "test", decision: "allowed", sql: "SELECT 'é'", ...more });
    },
    save: (edited) => writeFileSync(file, edited.map((line) => `${line}\n`).join("")),
    faults: async (...files) => (await verdict(...files)).faults.map(({ kind, line }) => `${kind} ${line}`),
    command: (...args) => run(["audit", "--verify", "--policy", policy, ...args]),
  };
}

function logOf(count, hasOneWriter = true) {
  const log = newLog();
  const write = log.writer();
  for (let at = 0; at < count; at++) (hasOneWriter ? write : log.writer())({ row_count: at });
  return log;
}

/** As if each writer had looked at the file's end before any of them appended. */
function race(log, writers) {
  const before = log.lines();
  const raced = writers.map((write) => {
    log.save(before);
    write();
    return log.lines().at(-1);
  });
  log.save([...before, ...raced]);
}

/** Rotation within the millisecond in which the file began would make two files look like one. */
const nextMillisecond = () => new Promise((done) => setTimeout(done, 3));
const moved = (lines, from, to) => lines.toSpliced(from, 1).toSpliced(to, 0, lines[from]);
const stripped = (line) => line.replace(/,"chain":.*/, "}");

describe.each([
  ["one server", true],
  ["a command for each line", false],
])("in the log of %s", (_, hasOneWriter) => {
  const log = logOf(6, hasOneWriter);
  const sound = log.lines();
  const changed = (at, change) => (lines) => lines.with(at, change(lines[at]));

  // biome-ignore format: a table
  test.each([
    ["a changed line", changed(2, (line) => line.replace("allowed", "denied")), ["changed 3"]],
    ["a changed last line", changed(5, (line) => line.replace("SELECT", "select")), ["changed 6"]],
    ["a changed hash", changed(2, (line) => line.replace(/\w{32}"}$/, `${"1".repeat(32)}"}`)), ["changed 3"]],
    ["a removed line", (lines) => lines.toSpliced(2, 1), ["removed 3"]],
    ["several removed lines", (lines) => lines.toSpliced(1, 3), ["removed 2"]],
    ["a removed head", (lines) => lines.slice(1), ["removed 1"]],
    ["two swapped lines", (lines) => moved(lines, 2, 3), ["moved 3"]],
    ["the last two swapped", (lines) => moved(lines, 4, 5), ["moved 5"]],
    ["a line moved to the end", (lines) => moved(lines, 1, 5), ["moved 2"]],
    ["a repeated line", (lines) => lines.toSpliced(3, 0, lines[2]), ["repeated 4"]],
    ["the first line repeated at the end", (lines) => [...lines, lines[0]], ["repeated 7"]],
    ["an added line", (lines) => lines.toSpliced(2, 0, RELEASED), ["added 3"]],
    ["an added first line", (lines) => [RELEASED, ...lines], ["added 1"]],
    ["an added last line", (lines) => [...lines, RELEASED], ["added 7"]],
    ["a line without its chain", changed(2, stripped), ["added 3"]],
    ["a last line without its chain", changed(5, stripped), ["added 6"]],
    ["a first line without its chain", changed(0, stripped), ["removed 2"]],
    ["a line cut to look torn", changed(2, (line) => line.slice(0, 60)), ["damaged 3"]],
    ["a last line turned into garbage", changed(5, () => "garbage"), ["damaged 6"]],
    ["half a line slipped in", (lines) => lines.toSpliced(2, 0, TORN), ["damaged 3"]],
    ["an entry hidden behind half a line", changed(5, (line) => TORN + RELEASED + line), ["damaged 6", "added 6"]],
    ["two lines made one", (lines) => lines.toSpliced(2, 2, lines[2] + lines[3]), ["changed 3"]],
    ["two edits", (lines) => changed(0, (line) => line.replace("test", "best"))(lines).toSpliced(4, 1), ["changed 1", "removed 5"]],
  ])("names %s", async (_, edit, faults) => {
    log.save(edit(sound));
    expect(await log.faults()).toEqual(faults);
  });

  test("line ends of Windows, a BOM and blank lines change nothing, and servers go on from them", async () => {
    writeFileSync(log.file, `\uFEFF${sound.join("\r\n\r\n")}\r\n`);
    log.writer()();
    expect(await log.verdict()).toMatchObject({ verified: true, files: [{ chained: 7 }] });
    log.save(log.lines().toSpliced(4, 1));
    expect(await log.faults()).toEqual(["removed 6"]);
  });
});

test("no single edit before the last line passes, however servers raced", async () => {
  for (let seed = 1; seed <= 3; seed++) {
    const [random, log] = [new Random(seed), newLog()];
    const servers = [log.writer(), log.writer(), log.writer()];
    for (let turn = 0; turn < 5; turn++) race(log, random.some([...servers, log.writer(), log.writer()], 1, 4));
    log.writer()();
    const sound = log.lines();
    expect((await log.verdict()).verified).toBe(true);
    const places = [...sound.keys()].slice(0, -1);
    const edits = places.flatMap((from) => [
      sound.toSpliced(from, 1),
      ...places.map((to) => sound.toSpliced(to, 0, sound[from])),
      ...places.filter((to) => to !== from).map((to) => moved(sound, from, to)),
    ]);
    for (const edited of edits) {
      log.save(edited);
      expect(await log.faults(), `seed ${seed}: ${edited.map((line) => sound.indexOf(line))}`).not.toEqual([]);
    }
  }
});

test("no changed byte passes", async () => {
  const log = logOf(3);
  const sound = readFileSync(log.file);
  for (const at of sound.keys()) {
    writeFileSync(log.file, sound.with(at, sound[at] ^ 1));
    // Without its end, the last line looks torn, which is a cut tail.
    if (at < sound.length - 1) expect(await log.faults(), `byte ${at}`).not.toEqual([]);
  }
});

test("processes that append as fast as they can make one sound log", async () => {
  const log = newLog();
  const script = fileURLToPath(new URL("../support/write-audit-lines.ts", import.meta.url));
  const start = () => promisify(execFile)(process.execPath, ["--import", "tsx", script, log.policy, "4000"]);
  await Promise.all([start(), start(), start(), start()]);
  expect(await log.verdict()).toMatchObject({ verified: true, torn: [], files: [{ chained: 16_000 }] });
});

test("servers and commands share a log, and the command names a changed line", async () => {
  const log = newLog();
  const servers = await Promise.all([1, 2].map(() => connect(["--policy", log.policy])));
  await Promise.all([
    ...Array.from({ length: 100 }, (_, at) => servers[at % 2].call("execute_safe_query", { query: "SELECT 1" })),
    run(["query", "SELECT 2", "--policy", log.policy]),
  ]);
  const { hash } = readAudit(log.file).at(-1);
  expect(await log.command()).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`101 chained lines, last hash ${hash}`),
  });
  log.save(log.lines().with(40, log.lines()[40].replace("allowed", "denied")));
  expect(await log.command()).toMatchObject({
    status: 1,
    stdout: `${log.file}: line 41 was changed.\nNot verified.\n`,
  });
});

describe("a cut tail", () => {
  test("shows only against a hash that was kept", async () => {
    const log = logOf(3);
    const { hash } = readAudit(log.file).at(-1);
    expect((await log.command("--expect", hash)).status).toBe(0);
    log.save(log.lines().slice(0, 2));
    expect((await log.verdict()).verified).toBe(true);
    expect(await log.command("--expect", hash)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("was cut"),
    });
  });

  test("or when the server that wrote it writes again", async () => {
    const log = newLog();
    const write = log.writer();
    for (const _ of [1, 2, 3]) write();
    log.save(log.lines().slice(0, 2));
    write();
    expect(await log.faults()).toEqual(["removed 3"]);
  });
});

describe("a torn line", () => {
  test.each([TORN, '{"ti', "\0\0\0\0"])("%j passes, at the end and once the log goes on", async (torn) => {
    const log = logOf(2);
    appendFileSync(log.file, torn);
    expect(await log.verdict()).toMatchObject({ verified: true, torn: [{ line: 3 }] });
    log.writer()();
    appendFileSync(log.file, torn);
    log.writer()();
    expect(await log.verdict()).toMatchObject({ verified: true, torn: [{ line: 3 }, { line: 5 }] });
    log.save(log.lines().toSpliced(2, 1));
    expect(await log.faults()).not.toEqual([]);
  });

  test("passes when another server's line landed right behind it", async () => {
    const log = logOf(3);
    log.save(log.lines().with(2, TORN + log.lines()[2]));
    log.writer()();
    expect(await log.verdict()).toMatchObject({ verified: true, torn: [{ line: 3 }], files: [{ chained: 4 }] });
  });

  test("is not seen in a variable that is called timestamp, or in a long line", async () => {
    const log = logOf(1);
    log.writer()({ variables: { timestamp: "1" }, sql: RELEASED.repeat(2000) });
    log.writer()();
    expect(await log.verdict()).toMatchObject({ verified: true, torn: [], files: [{ chained: 3 }] });
  });

  test.runIf(canMount)("passes after a real full disk", async () => {
    const [log, disk] = [newLog(), tempFolder()];
    const { ask, onDisk } = await serveOnSmallDisk(disk, ["--policy", log.policy, "--audit", join(disk, "audit.log")]);
    await ask("SELECT 1");
    expect(() => writeFileSync(onDisk("filler"), Buffer.alloc(2 ** 21))).toThrow("ENOSPC");
    for (const sql of ["SELECT 2".padEnd(9000), "SELECT 3"]) expect((await ask(sql)).ok).toBe(false);
    rmSync(onDisk("filler"));
    await ask("SELECT 4");
    expect(await log.verdict(onDisk("audit.log"))).toMatchObject({ verified: true, torn: [{ line: 2 }] });
  });
});

test("an entry that is added in the shape of two torn lines does not pass", async () => {
  const log = logOf(2);
  appendFileSync(log.file, `${RELEASED.slice(0, -1)},"x":{"timestamp":0}}\n`);
  log.writer()();
  expect(await log.faults()).toEqual(["added 3"]);
});

test("a line from the future at the start does not excuse a missing one", async () => {
  const log = newLog();
  const key = new ChainKey(KEY);
  const since = JSON.parse(RELEASED).timestamp;
  const first = key.sign(RELEASED, "a", {});
  const second = key.sign(RELEASED, "a", { own: first.hash, since });
  const third = key.sign(RELEASED, "a", { own: second.hash, since });
  log.save([RELEASED.replace("2025", "2099"), first.line, third.line]);
  expect(await log.faults()).toEqual(["removed 3"]);
});

test("the first line after some were lost says how many", async () => {
  const { ask, audit, gateway } = await open(db, SHOP_POLICY);
  const { auditFile } = gateway.settings;
  rmSync(auditFile);
  mkdirSync(auditFile);
  for (const _ of [1, 2]) expect((await ask("SELECT 1")).ok).toBe(false);
  rmSync(auditFile, { recursive: true });
  await ask("SELECT 1");
  expect(audit()).toMatchObject([{ tool: "audit_gap", reason: expect.stringContaining("lost: 2.") }, { tool: "test" }]);
});

describe("released lines", () => {
  test.each([2, 3000])("%i of them may begin a log, and are counted as not checked", async (count) => {
    const log = newLog();
    log.save(Array(count).fill(RELEASED));
    log.writer()();
    log.writer()();
    expect(await log.verdict()).toMatchObject({ verified: true, files: [{ chained: 2, unchained: count }] });
    log.save(log.lines().toSpliced(count, 0, RELEASED.replace("query", "added")));
    expect(await log.faults()).toEqual([`added ${count + 1}`]);
  });

  test.each([[[]], [[RELEASED]]])("alone are not verified: %j", async (lines) => {
    const log = newLog();
    log.save(lines);
    expect(await log.command()).toMatchObject({ status: 1, stdout: expect.stringContaining("no line is chained") });
  });
});

describe.each([
  ["renaming", renameSync],
  [
    "copying and emptying",
    (file, old) => {
      copyFileSync(file, old);
      writeFileSync(file, "");
    },
  ],
])("rotation by %s", (_, rotate) => {
  async function rotated() {
    const log = newLog();
    const [write, files] = [log.writer(), [`${log.file}.2`, `${log.file}.1`, log.file]];
    for (const file of files) {
      for (const each of [log.writer(), write, write]) each();
      if (file !== log.file) rotate(log.file, file);
      await nextMillisecond();
    }
    return { log, files };
  }

  test("leaves files that verify alone and together, also compressed and in any order", async () => {
    const { log, files } = await rotated();
    expect(await log.verdict()).toMatchObject({ verified: true, continues_earlier_file: true });
    writeFileSync(`${files[0]}.gz`, gzipSync(readFileSync(files[0])));
    expect(await log.verdict(files[2], files[1], `${files[0]}.gz`)).toMatchObject({
      verified: true,
      continues_earlier_file: false,
    });
  });

  test("does not hide a missing file or an old file's cut tail", async () => {
    const { log, files } = await rotated();
    expect(await log.faults(files[0], files[2])).toEqual(["removed 2"]);
    writeFileSync(files[1], readFileSync(files[1], "utf8").replace(/.*\n$/, ""));
    expect((await log.verdict(...files)).faults).toMatchObject([{ kind: "removed", file: log.file, line: 2 }]);
  });
});

describe("the key", () => {
  const OTHER = "another key, which is just as long as that";

  test("when wrong, is blamed in place of a line", async () => {
    const { status, stdout } = await logOf(3).command("--key-file", writeKey(OTHER));
    expect([status, stdout]).toEqual([1, expect.stringContaining("this is not the key")]);
  });

  test("follows an edit of the policy, and no data is given while it cannot be read", async () => {
    const [first, second] = [writeKey(), writeKey(OTHER)];
    const served = await open(db, { ...SHOP_POLICY, audit_key_file: first });
    await served.rows("SELECT 1");
    renameSync(second, `${second}.away`);
    writePolicy({ ...SHOP_POLICY, audit_key_file: second }, served.policyFile);
    expect((await served.ask("SELECT 2")).error.code).toBe("INTERNAL_ERROR");
    renameSync(`${second}.away`, second);
    await served.rows("SELECT 3");
    const options = { policy: served.policyFile, files: [] };
    expect((await verify(options, () => {})).faults).toMatchObject([{ kind: "other key", line: 1 }]);
    expect((await verify({ ...options, keyFile: [first, second] }, () => {})).verified).toBe(true);
  });

  test("is needed to serve, and not to check or report", async () => {
    const { key, policy } = newLog();
    writeFileSync(key, "short");
    expect((await run(["query", "SELECT 1", "--policy", policy])).stderr).toContain("shorter than 32");
    rmSync(key);
    expect((await run(["query", "SELECT 1", "--policy", policy])).stderr).toContain("cannot read the audit key");
    for (const args of [["check"], ["report", "--out", `${policy}.html`], ["query", "SELECT 1", "--audit", "off"]]) {
      expect((await run([...args, "--policy", policy])).status).toBe(0);
    }
  });

  test.each(["audit_key_file", "pseudonym_key_file"])("in %s cannot be made the log", async (setting) => {
    const key = writeKey();
    const opening = open(db, { ...SHOP_POLICY, [setting]: `\${KEY}` }, { audit: key, env: { KEY: key } });
    await expect(opening).rejects.toThrow("it is a key file");
  });

  test("is made by init, for the owner alone, and never replaced", async () => {
    const folder = tempFolder();
    const [key, policy] = [join(folder, "audit.key"), join(folder, "policy.yaml")];
    await run(["init", "--db", db, "--out", policy]);
    const made = readFileSync(key, "utf8");
    expect(made).not.toBe(readFileSync(join(folder, "pseudonym.key"), "utf8"));
    if (process.platform !== "win32") expect(statSync(key).mode & 0o777).toBe(0o600);
    await run(["query", "SELECT 1", "--policy", policy]);
    expect((await run(["init", "--db", db, "--out", join(folder, "other.yaml")])).status).toBe(0);
    expect(readFileSync(key, "utf8")).toBe(made);
    expect((await run(["audit", "--verify", "--policy", policy])).status).toBe(0);
  });
});

test.runIf(existsSync("/dev/stderr") && existsSync("/bin/sh"))("a pipe gets chained lines", async () => {
  const log = newLog();
  const args = [process.execPath, CLI, "query", "SELECT 1", "--policy", log.policy, "--audit", "/dev/stderr"];
  const piped = () =>
    spawnSync("/bin/sh", ["-c", '"$@" 2>&1 >/dev/null | cat', "sh", ...args], { env: CLEAN_ENV }).stdout;
  writeFileSync(log.file, piped() + piped());
  expect(await log.verdict()).toMatchObject({ verified: true, files: [{ chained: 2, piped: 2 }] });
});

test("the manual's recipe gives each line's hash and the key's name", () => {
  const hmac = (text) => createHmac("sha256", KEY).update(text).digest("hex");
  const lines = logOf(3).lines();
  const hashes = lines.map((line) => hmac(line.slice(0, line.lastIndexOf(',"hash":'))).slice(0, 32));
  const key = hmac("").slice(0, 8);
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { chain: { key, after: ["start"] }, hash: hashes[0] },
    { chain: { key, after: ["start", hashes[0]] }, hash: hashes[1] },
    { chain: { key, after: [hashes[0], hashes[1]] }, hash: hashes[2] },
  ]);
});
