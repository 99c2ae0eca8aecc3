import fc from "fast-check";
import { expect, test } from "vitest";
import { scrubbed } from "../../src/masks/scrub.ts";
import { nearlyAddresses } from "./scrub-cases.ts";

test.each([
  ["ada@example.org", /ada|example/],
  ["https://example.org/ada", /ada|example/],
  ["ada%40example.org", /ada|example/],
  ["ada@www.example.org/ada@example.org", /ada|example/],
  ["example.org/@ada,ada", /ada|example/],
  ["10.99.88.77:81/ada", /99|88|ada/],
  ["5551234567", /555|4567/],
  ["10.99.88.77", /99|88/],
])("%s is gone, whatever stands around it", (secret, trace) => {
  const isGone = (before, opener, closer, after) => !trace.test(scrubbed(before + opener + secret + closer + after));
  const sign = fc.constantFrom(..." ,;:=()<>\n\u00a0");
  fc.assert(fc.property(nearlyAddresses, sign, sign, nearlyAddresses, isGone), { seed: 1, numRuns: 20_000 });
});

test("the digits of every script up to U+FFFF count", () => {
  const characters = Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code));
  const digits = characters.filter((character) => /\p{Nd}/u.test(character));
  expect(characters.filter((character) => scrubbed(character.repeat(7)) === "[number]")).toEqual(digits);
});

test("a number of millions of digits does not overflow the stack", () => {
  expect(scrubbed("1".repeat(16_000_000))).toBe("[number]");
});
