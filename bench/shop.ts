import { existsSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";

const ROOMY = { timeout_ms: 600_000, seal_timeout_ms: 600_000 };

export const POLICY = {
  tables: {
    customers: {
      public_columns: ["id", "country", "created_at"],
      masks: { email: "email_domain", phone: { keep_last: 4 } },
    },
    orders: { public_columns: ["id", "customer_id", "tenant_id", "status", "amount", "created_at"] },
  },
  limits: ROOMY,
};

export const withTables = (tables, limits) => ({ tables, limits: { ...ROOMY, ...limits } });

/** Run as they are by every side. */
export const WORK = {
  scan: "SELECT count(*), sum(amount) FROM orders WHERE status = 'paid' AND amount > 50",
  group: "SELECT status, count(*) AS n, avg(amount) AS mean FROM orders GROUP BY status",
  join: "SELECT c.country, sum(o.amount) AS total FROM orders o CROSS JOIN customers c ON c.id = o.customer_id GROUP BY c.country",
  point: (round) => `SELECT * FROM customers WHERE id = ${1 + ((round * 7919) % 50_000)}`,
  page: (round) => `SELECT * FROM orders WHERE id > ${(round * 7919) % 50_000} ORDER BY id LIMIT 200`,
};

const series = (count) => `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ${count})`;

/** `orders` rows in 100 tenants, and a tenth as many customers and subscribers. */
export function shopDatabase(folder, orders) {
  const file = join(folder, `shop-${orders}.db`);
  if (existsSync(file)) return file;
  const people = orders / 10;
  const database = new DatabaseSync(file);
  database.exec(`
    PRAGMA synchronous = OFF; PRAGMA cache_size = -500000; BEGIN;
    CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, email TEXT, phone TEXT, address TEXT, country TEXT, created_at TEXT);
    ${series(people)} INSERT INTO customers
      SELECT i, 'Customer ' || i, 'c' || (i * 7919 % ${people}) || '@example.org', '555-' || (1000000 + i),
        i || ' Long Example Street, Exampletown', char(65 + i % 20, 66), date('2020-01-01', (i % 1500) || ' days') FROM n;
    CREATE UNIQUE INDEX customers_by_email ON customers (email);
    CREATE TABLE subscribers (id INTEGER PRIMARY KEY, email TEXT UNIQUE, plan TEXT);
    ${series(people)} INSERT INTO subscribers SELECT i, 'c' || i || '@example.org', 'plan ' || i % 4 FROM n;
    CREATE TABLE orders (
      id INTEGER PRIMARY KEY, customer_id INTEGER, tenant_id INTEGER, status TEXT, amount REAL, created_at TEXT, ip TEXT);
    ${series(orders)} INSERT INTO orders
      SELECT i, 1 + i * 104729 % ${people}, i % 100, iif(i % 7, 'paid', iif(i % 2, 'open', 'refunded')), i * 37 % 10000 / 100.0,
        date('2020-01-01', (i % 1500) || ' days'), '10.0.' || (i % 250) || '.' || (i % 199) FROM n;
    CREATE INDEX orders_by_tenant ON orders (tenant_id);
    COMMIT; PRAGMA journal_mode = WAL`);
  database.close();
  return file;
}

/** The driver alone in this process, tuned as the server tunes it. */
export function bareDriver(file) {
  const database = new DatabaseSync(file, { readOnly: true, returnArrays: true });
  database.exec("PRAGMA mmap_size = 2147483648; PRAGMA cache_size = -32000");
  return { query: (sql) => database.prepare(sql).all(), close: () => database.close() };
}
