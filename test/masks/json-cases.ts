import fc from "fast-check";

export const JSON_PATHS = ["plan", "billing.country", "billing.0", '"a.b"."it\'s ""é"""'];

const nested = (depth) => `${"[".repeat(depth)}1${"]".repeat(depth)}`;
const raw = String.raw;

/** Each text, and what is shown of it under `JSON_PATHS`. */
// biome-ignore format: a table
export const JSON_CASES = [
  ['{"card":1,"billing":{"zip":2,"country":"PL"},"plan":"pro"}', '{"plan":"pro","billing":{"country":"PL"}}'],
  ['{"plan":{"seats":[1,2.5,{"b":true}],"a":null}}', '{"plan":{"a":null,"seats":[1,2.5,{"b":true}]}}'],
  ['{"plan":null}', '{"plan":null}'],
  [raw`{"a.b":{"it's \"é\"":1,"x":2},"a":{"b":3}}`, raw`{"a.b":{"it's \"é\"":1}}`],
  [raw`{"pl\u0061n":"\\\"\ud83d\ude00\/\\u0000"}`, raw`{"plan":"\\\"😀/\\u0000"}`],
  ['{"billing":{"0":"key"}}', '{"billing":{"0":"key"}}'],
  ['{"plan":1,"billing":{"country":1},"plan":{"a":1,"a":2},"billing":{}}', '{"plan":{"a":2}}'],
  ['{"plan":{"__proto__":1}}', '{"plan":{"__proto__":1}}'],
  // What an engine may be unable to hold stays as text.
  [raw`{"plan":["\u0000","\ud800x\udc00",-1e999999]}`, raw`{"plan":["\\u0000","\\ud800x\\udc00","-1e999999"]}`],
  [`{"plan":${nested(63)}}`, `{"plan":${nested(63)}}`],
  ...[
    "{}", '{"Plan":1}', '{"billing":{"zip":1}}', '{"billing":["first",{"country":1}]}', '{"billing":"country"}', '{"billing":null}',
    raw`{"plan\u0000":1}`, `{"plan":${nested(64)}}`, `{"plan":${nested(5000)}}`,
  ].map((text) => [text, "{}"]),
  ...[
    raw`"\u0000"`, raw`"\udc00\ud800"`, "1e999999", "1E-999999", "9".repeat(140_000), `0.${"1".repeat(17_000)}`, nested(50_000),
    `${'{"plan":'.repeat(30_000)}1${"}".repeat(30_000)}`, raw`"\",\"plan\":2,\\"`, '"]}[{,:"',
  ].map((hidden) => [`{"plan":1,"other":${hidden}}`, '{"plan":1}']),
  ...[
    "", " ", "plan", "1", "null", '"{}"', '[{"plan":1}]', '{"plan":1', '{"plan":1}}', '{"plan":1} x', '{"plan":1},{}', '{"plan":1},"a":{}',
    '{"plan":1,}', "{plan:1}", "{'plan':1}", '{"plan":1/**/}', '{"plan":01}', '{"plan":NaN}', '{"plan":1,2}', '{"plan":[1,"a":2]}',
    '{"plan":[1}]', raw`{"plan":"\x"}`, raw`{"plan":"\u12"}`, '{"plan":"\n"}', '\ufeff{"plan":1}', '{"plan":1}\f',
    `{"plan":1,"other":${nested(40).replace("1]", "1}")}}`, `{"plan":1,"other":[${nested(40)}}`, `{"plan":1,"other":${nested(40)}]}`,
  ].map((text) => [text, null]),
];

const keys = fc.constantFrom('"plan"', '"billing"', '"country"', '"0"', '"x"', raw`"pl\u0061n"`, '"é"', '""');
// biome-ignore format: a table
const scalars = fc.constantFrom(
  "0", "-1.50", "2E+2", "1e99999", "true", "null", '"a"', '"{[,:"', raw`"\\"`, raw`"\"\n"`, raw`"\u0000"`, raw`"\ud83d\ude00"`, raw`"\ud83d"`, nested(20),
);
const space = fc.constantFrom("", "", " ", "\n\t");
const { object } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4 }, scalars, tie("object"), tie("array")),
  array: fc.array(tie("value"), { maxLength: 3 }).map((items) => `[${items}]`),
  object: fc
    .array(fc.tuple(space, keys, space, fc.constant(":"), space, tie("value"), space), { maxLength: 4 })
    .map((members) => `{${members.map((parts) => parts.join(""))}}`),
}));
const damaged = fc
  .tuple(object, fc.nat(1000), fc.nat(1), fc.constantFrom("", ...'{}[],:"\\1e-', '"x":', ",1"))
  .map(([text, place, cut, put]) => text.slice(0, place % text.length) + put + text.slice((place % text.length) + cut));

export const nearlyJson = fc.oneof(object, damaged);
