import { expect, test } from "vitest";
import { HiddenValues } from "../../../src/owner/scan/hidden-values.ts";
import { layoutOf } from "../../../src/owner/scan/plan.ts";
import { TableSearch } from "../../../src/owner/scan/table-search.ts";
import { ValueIndex } from "../../../src/owner/scan/value-index.ts";

/** `rows` are pairs of a public and a hidden cell. Gives the number of rows for each thing that was found. */
function found(rows, family = "text") {
  const roles = new Set([null]);
  const source = { id: 0, table: "t", columns: ["hidden"], roles, values: (text) => [text] };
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
  ["a few colours that are surnames too", times(300, (at) => [word(at % 4), word(299 - at)]), 0],
  ["a column in which some values are surnames", times(300, (at) => [word(at + 200), word(at)]), 0],
])("%s", (_, rows, count) => {
  expect(found(rows)).toEqual(count > 0 ? { hidden: count } : {});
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
