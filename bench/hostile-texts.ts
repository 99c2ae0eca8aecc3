const repeated = (unit, bytes) => unit.repeat(Math.floor(bytes / Buffer.byteLength(unit)));
const of = (unit, end = "") => [`${unit}…${end}`, (bytes) => repeated(unit, bytes) + end];
const under = (key, name, make) => [`${key}: ${name}`, (bytes) => `{"${key}":${make(bytes)}}`];
const listOf = (item) => (bytes) => `[${repeated(`${item},`, bytes)}0]`;
const nested = (open, close) => (bytes) => {
  const depth = Math.floor(bytes / (open + close).length);
  return `${open.repeat(depth)}0${close.repeat(depth)}`;
};

/** For each mask, named ways to make a text of about so many bytes that could make it slow. */
// biome-ignore format: a table
export const HOSTILE_TEXTS = {
  scrub: [
    of("a"), of("é"), of("a", "@-b@c"), of("a@"), of("-@"), of("1"), of("1 "), of("123456,"), of("1."), of("a."), of("a.aa", "/"), of(":"), of("a:"),
    of("(1"), of("www."), of(".", "www.a"), of('"a'), of("a://.<"), of("a@b.org "), of("é 5551234, "), of("::1 "), of("1.2.3.4,"),
    of("a%40-"), of("%40"), of("a&#64;"), of("\\u0040"), of("a%3A%2F"), of("a.xn--"), of("é."), of("A.Bcde/"), of("A."), of("A"), of("A "), of("a.Bc?D "), of("a.js/"),
    of("localhost"), of("a:8080"), of("[::1]"), of("[a:a:"), of("1.2.3.4/8 "), of("3@5.99,"), of('"a"@'), of("1&nbsp;"), of("1%20"), of("၁_"), of("+1 "), of("a@b.cd/e "),
    of("1 2 [url] "), of('"-"@a'), of("\\n"),
  ],
  json_keys: [
    ...["plan", "other"].flatMap((key) => [
      under(key, "a string", (bytes) => `"${repeated("a", bytes)}"`),
      under(key, "escapes", (bytes) => `"${repeated('\\u0000\\"\\ud83d\\ude00', bytes)}"`),
      under(key, "digits", (bytes) => repeated("1", bytes)),
      under(key, "numbers", listOf("1")),
      under(key, "huge numbers", listOf("1e99999")),
      under(key, "objects", listOf('{"a":"é"}')),
      under(key, "nested arrays", nested("[", "]")),
      under(key, "nested objects", nested('{"a":', "}")),
    ]),
    ["equal keys", (bytes) => `{${repeated('"plan":1,', bytes)}"a":1}`],
    under("other", "spaces", (bytes) => `${repeated(" ", bytes)}1`),
    under("other", "unclosed", (bytes) => `${repeated("[", bytes)}1`),
    of('{"'),
  ],
};
