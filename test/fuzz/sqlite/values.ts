// Values are SQL literals. Few and alike, so that joins match and sorts meet ties.

const NUMBERS = ["0", "1", "1.0", "2", "3", "3", "7", "-1", "0.0", "-0.0", "2.5", "40"];
const TEXTS = ["'a'", "'A'", "'a '", "'b'", "'B'", "'c'", "''", "'1'", "'007'", "'[1,2]'", "'x@y.org'", "'2024-03-01'"];
/** No NUL: queries break ties with quote(), which stops at one. */
export const LITERALS = [...NUMBERS, ...TEXTS, "NULL", "x'61'", "'***'"];
/** No disclosed cell holds one, so an expression that fails on one of them alone must never fail. */
export const NEVER_DISCLOSED = ["73519", "'{oops'", "-9223372036854775808"];

export function publicValue(random, type) {
  if (random.chance(8)) return "NULL";
  if (type === "TEXT") return random.pick(TEXTS);
  return random.pick(type === "" ? LITERALS : NUMBERS);
}

/** `side` is the twin. Their values differ in variety too, which shows in the planner's statistics. */
export function hiddenValue(random, side) {
  if (side === 0 && random.chance(70)) return random.pick(["'a'", "'b'"]);
  return random.oneOf(
    () => `'${random.letters(random.between(1, 5))}'`,
    () => `${random.between(-50, 50)}`,
    () => random.pick(NEVER_DISCLOSED),
    () => (random.chance(5) ? `'${random.letters(3)}' || hex(zeroblob(40000))` : random.pick(LITERALS)),
  );
}

const SCRUBBED = [
  (random) => `${random.letters(3)}@${random.letters(2)}.org`,
  (random) => `https://${random.letters(4)}.org/${random.below(99)}`,
  (random) => `10.0.${random.below(256)}.1`,
  (random) => `${random.between(100, 999)}${random.pick(["", " ", "-"])}${random.between(1000, 99999)}`,
];

const both = (make) => [make(0), make(1)];
const twoDigits = (number) => String(number).padStart(2, "0");
const notNull = (random, side) => `coalesce(${hiddenValue(random, side)}, 'v')`;

/**
 * Each way to keep a column from the caller. `pair` draws one value for each twin: different, but alike once masked
 * or computed on. `computed` is an owner's expression over the hidden column. A column that `isConditional` is shown in
 * the rows that meet a condition of the owner's, and is made to differ in the others once the tables are full.
 */
export const SECRETS = [
  () => ({ pair: (random) => both((side) => hiddenValue(random, side)) }),
  () => ({ mask: "hide", pair: (random) => both((side) => hiddenValue(random, side)) }),
  (random) => {
    const common = random.pick([...NEVER_DISCLOSED, "'a'", "1", "NULL"]);
    return { pair: () => [hiddenValue(random, 1), random.chance(95) ? common : hiddenValue(random, 1)] };
  },
  ...Array(4).fill((random) => ({ isConditional: true, pair: () => Array(2).fill(publicValue(random, "")) })),
  (random) => ({
    mask: { constant: random.pick(["***", "it's", 1]) },
    pair: () => both((side) => hiddenValue(random, side)),
  }),
  (random) => ({
    mask: "redact",
    pair: () => (random.chance(25) ? ["NULL", "NULL"] : both((side) => notNull(random, side))),
  }),
  (random) => ({
    mask: "pseudonym",
    types: ["TEXT", ""],
    pair() {
      const number = random.between(1, 9);
      return random.chance(50)
        ? both(() => random.pick([`${number}`, `'${number}'`]))
        : Array(2).fill(random.pick(TEXTS));
    },
  }),
  (random) => ({
    mask: { pseudonym: "folded" },
    types: ["TEXT", ""],
    pair() {
      const spellings = random.pick([
        ["'a'", "'A'", "' a '"],
        ["'x@y.org'", "'X@Y.org '"],
        ["7", "'7'", "' 7'"],
      ]);
      return both(() => random.pick(spellings));
    },
  }),
  (random) => ({
    mask: "scrub",
    pair() {
      if (random.chance(15)) return both(() => random.pick(["NULL", "x'61'"]));
      const [word, taken] = [random.pick(["a", "A", "b 12"]), random.pick(SCRUBBED)];
      return both(() => `'${word}, ${taken(random)}'`);
    },
  }),
  (random) => ({
    mask: { json_keys: ["plan", "billing.country"] },
    types: ["TEXT", ""],
    pair() {
      if (random.chance(20)) return both(() => random.pick(["NULL", "7", "'{oops'", "'[1,2]'", "'{plan:1}'"]));
      const shown = random.some(['"plan":"a"', '"plan":1', '"billing":{"zip":$,"country":null}'], 0, 2);
      return both(() => {
        const hidden = random.pick([`"${random.letters(3)}"`, '"\\u0000"', "1e999999", '{"plan":2}']);
        const members = random.chance(50) ? [...shown, '"who": $'] : ['"billing":$', ...shown];
        return `'{${members.join().replaceAll("$", hidden)}}'`;
      });
    },
  }),
  (random) => {
    const key = random.pick(["keep_first", "keep_last"]);
    return {
      mask: { [key]: 2 },
      pair() {
        if (random.chance(20)) return both(() => `'${random.letters(random.between(0, 2))}'`);
        const kept = random.pick(["ab", "AB", "zz"]);
        const rest = () => random.letters(random.between(1, 4));
        return both(() => (key === "keep_first" ? `'${kept}${rest()}'` : `'${rest()}${kept}'`));
      },
    };
  },
  (random) => ({
    mask: "email_domain",
    pair() {
      if (random.chance(20))
        return both(() => random.pick(["NULL", "7", "x'40'", `'${random.letters(3)}'`, "'a@b c'"]));
      const domain = random.pick(["y.org", "Y.org", "z.com"]);
      return both(() => `'${random.letters(3)}@${domain}'`);
    },
  }),
  (random) => {
    const period = random.pick(["year", "month", "day"]);
    return {
      mask: { date: period },
      pair() {
        if (random.chance(20))
          return both(() => random.pick(["NULL", "'now'", "'2024-02-30'", "2460000.5", "'12:30'"]));
        const [year, month, day] = [random.between(2023, 2024), random.between(1, 3), random.between(1, 2)];
        return both(() => {
          const rest = [
            period === "year" ? random.between(1, 12) : month,
            period === "day" ? day : random.between(1, 28),
          ];
          return `'${year}-${rest.map(twoDigits).join("-")}${random.pick(["", " 09:15:00", "T23:59:59Z"])}'`;
        });
      },
    };
  },
  (random) => ({
    mask: { bucket: 10 },
    pair() {
      if (random.chance(20)) return both(() => random.pick(["NULL", "'12 Main St'", "x'31'", "'abc'"]));
      const bucket = random.between(-1, 4) * 10;
      return both(() => `${bucket + random.below(10) + random.pick([0, 0, 0.5])}`);
    },
  }),
  (random) => ({
    computed: (column) => `length(${column})`,
    pair() {
      const length = random.between(0, 3);
      return both(() => `'${random.letters(length)}'`);
    },
  }),
  (random) => ({
    computed: (column) => random.pick([`${column} >= 18`, `CASE WHEN ${column} >= 18 THEN 'a' ELSE 'b' END`]),
    types: ["INTEGER", "REAL"],
    pair() {
      const least = random.pick([0, 18]);
      return both(() => `${least + random.below(18)}`);
    },
  }),
  (random) => ({
    computed: (column) => `${column} ->> '$.plan'`,
    types: ["TEXT"],
    pair() {
      const plan = random.pick(['"a"', '"A"', "1", "null"]);
      return both(() => `'{"who":"${random.letters(3)}","plan":${plan}}'`);
    },
  }),
];
