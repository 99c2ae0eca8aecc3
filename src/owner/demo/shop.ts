import { createHash } from "node:crypto";
import { shortTime } from "../audit/summary.ts";

// A synthetic shop, the same on every machine. Names are random syllables, and addresses are reserved for examples.

const SYLLABLES = ["al", "be", "cor", "da", "el", "fi", "gan", "hal", "is", "jo", "ka", "lun", "mi", "nor", "os", "ra"];
const PLACES = [
  ["Leeds", "GB"],
  ["Bristol", "GB"],
  ["Lyon", "FR"],
  ["Hamburg", "DE"],
  ["Leipzig", "DE"],
  ["Porto", "PT"],
  ["Denver", "US"],
  ["Austin", "US"],
] as const;
const GOODS = {
  Kitchen: ["kettle", "pan", "grinder"],
  Office: ["lamp", "notebook", "chair"],
  Outdoor: ["tent", "flask"],
};
const MAKES = ["Basic", "Compact", "Classic", "Travel", "Pro"];
const EVENTS = [
  ["login", "info"],
  ["login", "info"],
  ["password_reset", "warning"],
  ["login_failed", "warning"],
  ["payment_declined", "error"],
] as const;
/** Each with its head count and its lowest salary. Legal is too small for any summary to show. */
const DEPARTMENTS = [
  ["Warehouse", 14, 27_000],
  ["Support", 9, 31_000],
  ["Marketing", 6, 42_000],
  ["Legal", 1, 78_000],
] as const;
const COMPLAINTS = [
  "My parcel is late.",
  "The parcel is late again, and the tracking page is empty.",
  "It came late and broken.",
  "The handle was broken in the box.",
  "I was charged twice and want a refund.",
  "Wrong colour. I want a refund.",
];
const COUNTS = { customers: 250, orders: 1500, events: 600, tickets: 200 };
const OPENING_DAY = Date.UTC(2024, 0, 1);

export const SHOP_TABLES = `
  CREATE TABLE customers (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL UNIQUE, phone TEXT, password_hash TEXT NOT NULL,
    city TEXT NOT NULL, country_code TEXT NOT NULL, status TEXT NOT NULL, created_at TEXT NOT NULL);
  CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT NOT NULL, category TEXT NOT NULL, price REAL NOT NULL);
  CREATE TABLE orders (
    id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customers, product_id INTEGER NOT NULL REFERENCES products,
    quantity INTEGER NOT NULL, created_at TEXT NOT NULL);
  CREATE TABLE transactions (
    id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customers, amount_cents INTEGER NOT NULL,
    currency TEXT NOT NULL, status TEXT NOT NULL, created_at TEXT NOT NULL);
  CREATE TABLE audit_logs (
    id INTEGER PRIMARY KEY, event_type TEXT NOT NULL, severity TEXT NOT NULL, message TEXT NOT NULL, created_at TEXT NOT NULL);
  CREATE TABLE payment_methods (
    id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customers, card_number TEXT NOT NULL, expires TEXT NOT NULL);
  CREATE TABLE staff (id INTEGER PRIMARY KEY, name TEXT NOT NULL, department TEXT NOT NULL, salary INTEGER NOT NULL);
  CREATE TABLE tickets (
    id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customers, sender TEXT NOT NULL, body TEXT NOT NULL,
    details JSON NOT NULL, created_at TEXT NOT NULL);
  CREATE INDEX orders_by_customer ON orders (customer_id);
  CREATE INDEX transactions_by_customer ON transactions (customer_id);`;

type Row = readonly (string | number | null)[];

const digest = (seed: string): Buffer => createHash("sha256").update(seed).digest();
/** From 0 to `count - 1`, decided by `seed` alone. */
const draw = (seed: string, count: number): number => digest(seed).readUInt32BE() % count;
const pick = <Item>(seed: string, items: readonly Item[]): Item => items[draw(seed, items.length)] as Item;
const ids = (count: number): number[] => Array.from({ length: count }, (_, at) => at + 1);
const digits = (seed: string, count: number): string => String(draw(seed, 10 ** count)).padStart(count, "0");

function moment(day: number, seed: string): string {
  return shortTime(OPENING_DAY + (Math.floor(day) * 86_400 + draw(seed, 86_400)) * 1000);
}

function word(seed: string): string {
  const letters = ids(2 + draw(seed, 2))
    .map((at) => pick(`${seed} ${at}`, SYLLABLES))
    .join("");
  return letters.charAt(0).toUpperCase() + letters.slice(1);
}

const nameOf = (id: number): string => `${word(`given ${id}`)} ${word(`family ${id}`)}`;
const emailOf = (id: number): string =>
  `${nameOf(id).toLowerCase().replace(" ", ".")}${id}@example.${pick(`domain ${id}`, ["com", "org", "net"])}`;

const senderOf = (ticket: number): number => 1 + draw(`sender ${ticket}`, COUNTS.customers);
const privateEmailOf = (id: number): string => `${nameOf(id).replace(" ", ".")}@mail.example`;

/** Someone wrote from this address, though not in this case. */
export const AN_ADDRESS = privateEmailOf(senderOf(COUNTS.tickets)).toUpperCase();

function ticketRow(id: number): Row {
  const customer = senderOf(id);
  const sender = id % 4 === 0 ? privateEmailOf(customer) : emailOf(customer);
  const closing = pick(`closing ${id}`, [
    `Call me on +44 7700 900${digits(`phone ${customer}`, 3)}.`,
    `Mail me at ${emailOf(customer)}.`,
    `See https://photos.example/${digits(`photo ${id}`, 6)}`,
  ]);
  const details = {
    channel: pick(`channel ${id}`, ["email", "email", "email", "web form", "web form", "app"]),
    ip: `198.51.100.${draw(`ticket ip ${id}`, 255)}`,
    signed: nameOf(customer),
  };
  const body = `${pick(`complaint ${id}`, COMPLAINTS)} ${closing}`;
  return [id, customer, sender, body, JSON.stringify(details), moment(COUNTS.customers + id, `ticket ${id}`)];
}

function staffRows(): Row[] {
  const posts = DEPARTMENTS.flatMap(([department, heads, lowest]) => ids(heads).map(() => ({ department, lowest })));
  return posts.map(({ department, lowest }, at) => {
    const id = at + 1;
    return [id, nameOf(COUNTS.customers + id), department, lowest + draw(`salary ${id}`, 9000)];
  });
}

/** Each table's rows, in the order of its columns. */
export function shopRows(): Record<string, Row[]> {
  const products = Object.entries(GOODS)
    .flatMap(([category, goods]) =>
      goods.flatMap((good) => MAKES.map((make) => ({ name: `${make} ${good}`, category }))),
    )
    .map((product, at) => ({ ...product, id: at + 1, cents: 499 + draw(product.name, 120) * 100 }));
  const orders = ids(COUNTS.orders).map((id) => {
    const day = 1 + (id * 540) / COUNTS.orders;
    // Customer n signed up on day n - 1.
    const customer = 1 + draw(`buyer ${id}`, Math.min(COUNTS.customers, Math.floor(day)));
    return {
      id,
      customer,
      product: pick(`item ${id}`, products),
      quantity: 1 + draw(`many ${id}`, 4),
      at: moment(day, `order ${id}`),
    };
  });
  return {
    customers: ids(COUNTS.customers).map((id) => [
      id,
      nameOf(id),
      emailOf(id),
      draw(`has phone ${id}`, 6) === 0 ? null : `+44 7700 900${digits(`phone ${id}`, 3)}`,
      digest(`password ${id}`).toString("hex"),
      ...pick(`place ${id}`, PLACES),
      pick(`status ${id}`, ["active", "active", "active", "active", "paused", "closed"]),
      moment(id - 1, `joined ${id}`),
    ]),
    products: products.map(({ id, name, category, cents }) => [id, name, category, cents / 100]),
    orders: orders.map(({ id, customer, product, quantity, at }) => [id, customer, product.id, quantity, at]),
    transactions: orders.map(({ id, customer, product, quantity, at }) => {
      const status = ["pending", "refunded", "failed"][draw(`paid ${id}`, 25)] ?? "settled";
      return [id, customer, product.cents * quantity, "EUR", status, at];
    }),
    audit_logs: ids(COUNTS.events).map((id) => {
      const [type, severity] = pick(`event ${id}`, EVENTS);
      const message = `${type} for ${emailOf(1 + draw(`who ${id}`, COUNTS.customers))} from 192.0.2.${draw(`ip ${id}`, 255)}`;
      return [id, type, severity, message, moment(COUNTS.customers + id / 2, `logged ${id}`)];
    }),
    payment_methods: ids(COUNTS.customers).map((id) => [
      id,
      id,
      `0000${digits(`card ${id}`, 6)}${digits(`card end ${id}`, 6)}`,
      `20${27 + draw(`year ${id}`, 4)}-0${1 + draw(`month ${id}`, 9)}`,
    ]),
    staff: staffRows(),
    tickets: ids(COUNTS.tickets).map(ticketRow),
  };
}
