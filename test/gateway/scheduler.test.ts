import { afterEach, expect, test, vi } from "vitest";
import { Scheduler } from "../../src/gateway/scheduler.ts";

const settle = () => new Promise(setImmediate);
const BUSY = { code: "RESOURCE_LIMIT", message: expect.stringContaining("busy") };

/** A call is named by its subject's letter and a number, and runs until it is told to finish. */
function newQueue(workers = 2) {
  const scheduler = new Scheduler();
  const started = [];
  const running = new Map();
  const add = (name, turn) =>
    scheduler.run({ subject: name[0], workers, ...turn }, () => {
      started.push(name);
      return new Promise((resolve, reject) => running.set(name, { resolve, reject }));
    });
  const finish = async (...names) => {
    for (const name of names) {
      running.get(name).resolve();
      await settle();
    }
  };
  return { started, running, add, finish };
}

afterEach(() => vi.useRealTimers());

test.each([
  ["one subject leaves the last worker free", 3, "a1 a2 a3 b1", "", "a1 a2 b1"],
  ["no more run than there are workers", 2, "a1 b1 c1", "", "a1 b1"],
  ["a subject's calls keep their order", 1, "a1 a2 a3", "a1 a2", "a1 a2 a3"],
  ["subjects take turns", 1, "a1 a2 a3 b1 b2 c1", "a1 b1 c1 a2 b2", "a1 b1 c1 a2 b2 a3"],
  ["a newcomer gets the first free worker", 2, "a1 b1 a2 b2 c1", "a1", "a1 b1 c1"],
])("%s", async (_, workers, calls, finished, expected) => {
  const { add, finish, started } = newQueue(workers);
  for (const name of calls.split(" ")) add(name);
  await finish(...finished.split(" ").filter(Boolean));
  expect(started.join(" ")).toBe(expected);
});

test("the one caller of a stdio server may use every worker", () => {
  const { add, started } = newQueue();
  for (const name of ["a1", "a2", "a3"]) add(name, { subject: undefined });
  expect(started).toEqual(["a1", "a2"]);
});

test("a role with many workers does not keep out a role with few", () => {
  const { add, started } = newQueue(8);
  for (const name of ["a1", "a2", "a3"]) add(name);
  add("b1", { workers: 2 });
  expect(started).toContain("b1");
});

test("a call that fails frees its worker", async () => {
  const { add, running, started } = newQueue(1);
  const failing = add("a1");
  add("a2");
  running.get("a1").reject(new Error("failed"));
  await expect(failing).rejects.toThrow("failed");
  await settle();
  expect(started).toEqual(["a1", "a2"]);
});

test("a call that is cancelled before its turn never runs", async () => {
  const { add, finish, started } = newQueue(1);
  const leaving = new AbortController();
  await expect(add("a0", { signal: AbortSignal.abort() })).rejects.toThrow(/cancelled/);
  add("a1");
  const waiting = add("a2", { signal: leaving.signal });
  add("a3");
  leaving.abort();
  await expect(waiting).rejects.toThrow(/cancelled/);
  await finish("a1");
  expect(started).toEqual(["a1", "a3"]);
});

test("the queue holds 256 calls of a subject and 1,024 in all, each for 30 seconds", async () => {
  vi.useFakeTimers();
  const { add } = newQueue(1);
  add("z0");
  const waiting = [];
  for (const subject of "abcd") {
    for (let at = 0; at < 256; at++) waiting.push(add(subject + at).catch((refusal) => refusal));
    await expect(add(`${subject}256`)).rejects.toMatchObject(BUSY);
  }
  await expect(add("e0")).rejects.toMatchObject(BUSY);
  vi.advanceTimersByTime(30_000);
  for (const refusal of await Promise.all(waiting)) expect(refusal).toMatchObject(BUSY);
  add("e1");
  expect(vi.getTimerCount()).toBe(1);
});
