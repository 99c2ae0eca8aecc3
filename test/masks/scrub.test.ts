import fc from "fast-check";
import { expect, test } from "vitest";
import { scrubbed } from "../../src/masks/scrub.ts";
import { nearlyAddresses } from "./scrub-cases.ts";

test.each([
  ["ada@example.org", /ada|example/],
  ["https://example.org/ada", /ada|example/],
  ["5551234567", /555|4567/],
  ["10.99.88.77", /99|88/],
])("%s is gone, whatever stands around it", (secret, trace) => {
  const isGone = (before, opener, closer, after) => !trace.test(scrubbed(before + opener + secret + closer + after));
  const sign = fc.constantFrom(..." ,;:=()<>\n\u00a0");
  fc.assert(fc.property(nearlyAddresses, sign, sign, nearlyAddresses, isGone), { seed: 1, numRuns: 20_000 });
});

test("a number of millions of digits does not overflow the stack", () => {
  expect(scrubbed("1".repeat(16_000_000))).toBe("[number]");
});
