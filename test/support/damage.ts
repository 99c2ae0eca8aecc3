const ODD = [
  ..."'\"`[](){};,.:?$@#*-/\\&!|%\n\t\0\uFEFF\uD800é😀",
  "--",
  "/*",
  "*/",
  "1e999",
  "x'",
  "?999",
  "?0",
  "$a(;)",
  "::",
];

/** Cuts, repeats, swaps or inserts pieces. */
export function damage(random, text, extra) {
  const pieces = text.split(/(\s+|\b)/);
  for (let edits = random.between(1, 3); edits > 0; edits--) {
    const inserted = random.oneOf(
      () => [],
      () => [random.pick(ODD)],
      () => [` ${random.pick(extra)} `],
      () => [random.pick(pieces)],
      () => [random.pick(ODD).repeat(random.pick([2, 50, 1200]))],
    );
    pieces.splice(random.below(pieces.length), random.below(3), ...inserted);
  }
  return pieces.join("");
}
