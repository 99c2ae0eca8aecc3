import { HIDE } from "../../../masks/mask.ts";
import { scramble } from "../../../masks/scramble.ts";
import { qualifiedSql } from "../names.ts";
import type { Column } from "../schema/catalog.ts";
import { eachThatFits, ITEMS } from "./each-that-fits.ts";
import type { ScratchSession } from "./scratch-session.ts";

/** Gives a value, as text, for each number from 1. As far as the type allows, no two are equal. */
export type MakeUp = (number: number) => string;

const hex = (number: number, digits: number): string => number.toString(16).padStart(digits, "0");
const day: MakeUp = (number) => new Date(Date.UTC(2020, 0, number, 12)).toISOString();
const corners: MakeUp = (number) => `${number % 80} 0,${number % 80} 1,81 1,${number % 80} 0`;

/** The server is asked which of these a type takes, so that an extension's types need no list. */
const SHAPES: readonly MakeUp[] = [
  (number) => `${scramble("abcd", HIDE, String(number))}${number}`,
  String,
  (number) => String(number % 32_000),
  (number) => String(number % 100),
  (number) => String((number % 10) / 10),
  (number) => String(number % 2),
  day,
  (number) => new Date(number * 1000).toISOString().slice(11, 19),
  (number) => `00000000-0000-4000-8000-${hex(number, 12)}`,
  (number) => `2001:db8::${hex(number >>> 16, 4)}:${hex(number % 65_536, 4)}`,
  (number) => hex(number, 12),
  (number) => `key=>${number}`,
  (number) => `[${number},${number + 1})`,
  (number) => `[${day(number)},${day(number + 1)})`,
  (number) => `POINT(${number % 80} ${number % 79})`,
  (number) => `LINESTRING(${corners(number)})`,
  (number) => `POLYGON((${corners(number)}))`,
  (number) => `MULTIPOLYGON(((${corners(number)})))`,
  // Points, and composite types.
  ...[1, 2, 3, 4, 5, 6].map((fields) => (number: number) => `(${Array(fields).fill(number)})`),
];
const TRIED_NUMBERS = [1, 2, 99_999];
const LABELS = "SELECT enumlabel FROM pg_catalog.pg_enum WHERE enumtypid = $1::regtype ORDER BY enumsortorder";

/** Undefined if no value of the column's type can be made. */
export async function makeUpFor(
  session: ScratchSession,
  column: Column,
  typeName: string,
): Promise<MakeUp | undefined> {
  const { base, baseRow, isArray } = column.type;
  const labels =
    base === "enum" && typeName !== "text" && baseRow
      ? await session.list(LABELS, [qualifiedSql(baseRow.schema, baseRow.name)])
      : [];
  const dimensions = Number(/(?:vector|halfvec)\((\d+)\)/.exec(typeName)?.[1] ?? 3);
  const elements: MakeUp[] = [
    ...(labels.length > 0 ? [(number: number) => labels[number % labels.length] as string] : []),
    ...(/^json/.test(base) ? [(number: number) => `{"key":${number}}`] : []),
    ...(/bit$/.test(base) ? [(number: number) => [...number.toString(2)].reverse().join("")] : []),
    ...(/vector|halfvec/.test(baseRow?.name ?? "")
      ? [(number: number) => `[${number % 999}${",1".repeat(dimensions - 1)}]`]
      : []),
    ...SHAPES,
  ];
  const shapes = isArray ? elements.map((shape) => (number: number) => `{${JSON.stringify(shape(number))}}`) : elements;
  const casts = TRIED_NUMBERS.map((_, at) => `(item ->> ${at + 1})::${typeName}`);
  const trial = `SELECT array_agg((item ->> 0)::int8), NULL::int8[] FROM ${ITEMS} WHERE num_nulls(${casts}) = 0`;
  const fitting = await eachThatFits(
    session,
    trial,
    shapes.map((shape, at) => [at, ...TRIED_NUMBERS.map(shape)]),
  );
  return shapes[Math.min(...fitting)];
}
