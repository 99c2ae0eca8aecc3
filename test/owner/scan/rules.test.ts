import { expect, test } from "vitest";
import { HiddenValues } from "../../../src/owner/scan/hidden-values.ts";
import { layoutOf } from "../../../src/owner/scan/plan.ts";
import { TableSearch } from "../../../src/owner/scan/table-search.ts";
import { ValueIndex } from "../../../src/owner/scan/value-index.ts";

/** `rows` are pairs of a public and a hidden cell. Gives the number of rows for each thing that was found. */
function found(rows, family = "text", isPersonal = false) {
  const roles = new Set([null]);
  const source = { id: 0, table: "t", columns: ["hidden"], roles, isPersonal, values: (text) => [text] };
  const place = { table: "t", column: { name: "shown", family }, roles, shown: (text) => text };
  const reading = { table: { name: "t" }, places: [place], sources: [source] };
  const hidden = new HiddenValues([source], new ValueIndex(10_000));
  rows.forEach(hidden.gatherer(layoutOf(reading)));
  hidden.index.settle();
  const search = new TableSearch(reading, hidden);
  rows.forEach(search.add);
  search.endPass();
  return Object.fromEntries(search.matches().map(({ holds, rows }) => [holds === source ? "hidden" : holds, rows]));
}

const times = (count, row) => Array.from({ length: count }, (_, at) => row(at));
const word = (number) => `qu${[...String(number).padStart(3, "0")].map((digit) => "abcdefghij"[digit]).join("")}`;
const elsewhere = (hidden, shown) => [
  ["", hidden],
  [shown, ""],
];

test.each([
  ["Jane Doe", "JANE DOE Plumbing"],
  ["Jane Doe", "c/o jane-doe's shop"],
  ["Jane Doe", "JaneDoeConsulting"],
  ["Jane Doe", "JaneDoeLLC"],
  ["Jane Doe", "JaneDoeCo"],
  ["123-45-6789", "SSN123-45-6789"],
  ["+44 7700 900123", "tel447700900123"],
  ["Jane Doering", "janedoering84"],
  ["José Müller", "JOSE MU\u0308LLER GmbH"],
  ["Anna Strauß", "ANNA STRAUSS"],
  ["Νίκος Παππάς", "ΝΙΚΟΣ ΠΑΠΠΑΣ"],
  ["Иван Петров", "ИП ИВАН ПЕТРОВ"],
  ["王小明", "北京王小明工作室"],
  ["(555) 123-4567", "call 555.123.4567 now"],
  ["x9f3k2m7q", "?ref=X9F3K2M7Q"],
  [`A long note. ${times(40, word).join(" ")}`, `Quoted: a long note, ${times(20, word).join(" ")}…`],
])("%s is found in another row, in %s", (hidden, shown) => {
  expect(found(elsewhere(hidden, shown))).toEqual({ hidden: 1 });
});

test.each([
  ["Jane Doe", "Mary-Jane Doering"],
  ["John Son", "Johnson and Sons"],
  ["Paris", "Paris"],
  ["123456789", "0b5e77aa-1c2d-4e3f-8a9b-abc123456789"],
  ["123456789", "x7kq123456789"],
  ["Baker", "Baker Street"],
  ["O'Brien", "O'Brien Park"],
  ["52000", "52000"],
  ["2024-01-05 10:33:22", "2024-01-05 10:33:22"],
  ["0105103322", "2024-01-05 10:33:22"],
])("%s is no finding in another row, in %s", (hidden, shown) => {
  expect(found(elsewhere(hidden, shown))).toEqual({});
});

const others = times(50, (at) => ["London", word(at)]);
test.each([
  ["a surname in its own row", [["Okafor Plumbing", "Okafor"], ...others], 1],
  ["a surname that is also the city of many", [["London", "London"], ...others], 0],
  ["three letters in their own row", [["Lee Plumbing", "Lee"], ...others], 0],
  ["an everyday label in its own row", [["active since May", "Active"], ...others], 0],
  ["a common phrase in another row", [...times(9, () => ["", "In progress"]), ["work in progress", ""]], 0],
  ["a common word that follows its rows", times(30, (at) => [`has ${word(at % 3)}`, word(at % 3)]), 30],
  ["a common word in one of its rows", times(30, (at) => [at ? "" : word(0), word(at % 3)]), 0],
  [
    "a word that nearly every row has in both",
    times(100, (at) => [at % 10 ? "gold" : "", at % 9 ? "gold" : "iron"]),
    0,
  ],
  ["a number that is once its row's key", times(50, (at) => [String(2000 + at), at === 7 ? "2007" : "9999"]), 0],
  ["numbers that follow their rows", times(6, (at) => [`${52_000 + at}.0`, `${52_000 + at}.00`]), 6],
  ["small numbers that do", times(50, (at) => [String(at), String(at)]), 0],
  ["a whole column of logins from other rows", times(30, (at) => [word(29 - at), word(at)]), 30],
  ["a copy of logins that each have many rows", times(400, (at) => [word((at + 1) % 40), word(at % 40)]), 400],
  [
    "a copy in which one login has most rows",
    times(90, (at) => [word(Math.min(89 - at, 30)), word(Math.min(at, 30))]),
    90,
  ],
  [
    "a frequent name among many",
    [...times(400, (at) => ["", `Zoe ${word(at % 40)}`]), [`Zoe ${word(1)} is ill`, ""]],
    1,
  ],
  [
    "a filler among many names",
    [...times(90, (at) => ["", at % 3 ? "Not given" : `Zoe ${word(at)}`]), ["was not given", ""]],
    0,
  ],
  ["a few colours that are surnames too", times(300, (at) => [word(at % 4), word(299 - at)]), 0],
  ["a column in which some values are surnames", times(300, (at) => [word(at + 200), word(at)]), 0],
])("%s", (_, rows, count) => {
  expect(found(rows)).toEqual(count > 0 ? { hidden: count } : {});
});

test("a few values that fill a column are labels, unless the column is personal", () => {
  const names = [...times(90, (at) => ["", `Zoe ${word(at % 3)}`]), [`Zoe ${word(1)} is ill`, ""]];
  const logins = times(90, (at) => [word((at + 1) % 6), word(at % 6)]);
  expect([found(names), found(logins)]).toEqual([{}, {}]);
  expect([found(names, "text", true), found(logins, "text", true)]).toEqual([{ hidden: 1 }, { hidden: 90 }]);
});

test("in a column of numbers, a long number from another row is chance", () => {
  const rows = elsewhere("1700000123", "1700000123");
  expect([found(rows), found(rows, "number")]).toEqual([{ hidden: 1 }, {}]);
});

const key = (...parts) => parts.join("");
test.each([
  ["write to Jo.Bloggs@example.co.uk.", "email"],
  ["a@b.co", "email"],
  ["paid by 4111 1111 1111 1111 today", "card"],
  ["card:5555555555554444.", "card"],
  ["3782-822463-10005", "card"],
  ["to GB82 WEST 1234 5698 7654 32 please", "iban"],
  [key("KEY=sk", "_live_a1B2c3D4e5F6g7H8"), "key"],
  [key("use AKIA", "IOSFODNN7EXAMPLE"), "key"],
  [key("Bearer eyJ", "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.x"), "key"],
  [key("$2b$12$", "abcdefghijklmnopqrstuvwxyz0123456789"), "key"],
  [key("-----BEGIN RSA ", "PRIVATE KEY-----"), "key"],
  ["redis://app:hunter2@cache:6379", "key"],
  ["https://example.org/reset?token=0123456789abcdef", "key"],
  ["jane_@example.org", "email"],
  ["digit@example.org:hunter2", "email"],
  ["https://example.org?to=jo@example.org", "email"],
  ["4111\u00a01111\u00a01111\u202f1111", "card"],
  ["room 4012 4013 4111 1111 1111 1111", "card"],
  ["AT61 1904 3002 3457 3201 RENT", "iban"],
  ["ES91 2100 0418 4502 0005 1332 100 EUR", "iban"],
  ["de89370400440532013000", "iban"],
  ["gb82\u00a0west\u00a01234\u00a05698\u00a07654\u00a032 rent", "iban"],
  ["LC55 HEMM 0001 0001 0012 0012 0002 3015", "iban"],
  ["redis://:s3cretPassw0rd@cache.example.org", "key"],
  ["/login?password=hunter2", "key"],
  ["/a?X-Amz-Signature=abcdef0123456789", "key"],
  ["/cb#access_token=abcdefghijklmnop", "key"],
  ["/map?key=0a1b2c3d4e5f6a7b", "key"],
  [key("$P$B", "abcdefghijklmnopqrstuvwxyz0123"), "key"],
  [key("SCRAM-SHA-256$", "4096:abcdefghijklmnop==$abcdefghijk"), "key"],
  [key("github_", "pat_11ABCDEFG0abcdefghijkl"), "key"],
  [key("glpat", "-AbCdEfGhIjKlMnOpQrSt"), "key"],
  [key("AIza", "SyAbcdefghijklmnopqrstuvwxyzabcdefg"), "key"],
  ["logo@2x.webp, icon@2x.svg and git@github.com:o/r.git", undefined],
  ["/list?sort_key=created_at_desc&show_password=false", undefined],
  ["AT61 1904 3002 3457 3202 RENT", undefined],
  ["logo@2x.png and @handle, 3@4.50", undefined],
  ["4111 1111 1111 1112", undefined],
  ["0.4111111111111111", undefined],
  ["abcdabcd-4111-1111-1111-1111abcdabcd", undefined],
  ["sk-learn-for-beginners", undefined],
  ["https://example.org/?sortkey=name", undefined],
])("%s holds: %s", (text, name) => {
  expect(found([[text, ""]])).toEqual(name ? { [name]: 1 } : {});
});

test("order numbers of which one in ten passes the checksum are no cards, but a spaced card among them is", () => {
  const orders = times(200, (at) => [String(4_000_000_000_000_000 + at), ""]);
  expect([found(orders), found([...orders, ["4111 1111 1111 1111", ""]])]).toEqual([{}, { card: 1 }]);
});
