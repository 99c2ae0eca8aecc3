// The shop of shop.ts, as SQL for the database servers.

export const postgresShop = (orders, people = orders / 10) => `
  CREATE TABLE customers AS SELECT i AS id, 'Customer ' || i AS name, 'c' || i::int8 * 7919 % ${people} || '@example.org' AS email,
    '555-' || 1000000 + i AS phone, chr(65 + i % 20) || 'B' AS country, DATE '2020-01-01' + i % 1500 AS created_at
    FROM generate_series(1, ${people}) i;
  CREATE TABLE orders AS SELECT i AS id, (1 + i::int8 * 104729 % ${people})::int AS customer_id, i % 100 AS tenant_id,
    CASE WHEN i % 7 > 0 THEN 'paid' ELSE 'open' END AS status, round(i % 10000 * 37 % 10000 / 100.0, 2) AS amount,
    DATE '2020-01-01' + i % 1500 AS created_at, '10.0.' || i % 250 || '.' || i % 199 AS ip
    FROM generate_series(1, ${orders}) i;
  ALTER TABLE customers ADD PRIMARY KEY (id), ADD UNIQUE (email); ALTER TABLE orders ADD PRIMARY KEY (id)`;

/** `i` from 1 to `count`, which is a multiple of 1,000. */
const series = (count) =>
  `(SELECT high.n * 1000 + low.n + 1 AS i FROM numbers high STRAIGHT_JOIN numbers low
    WHERE high.n < ${count / 1000} AND low.n < 1000) series ORDER BY i`;

/** A customer and all of their orders belong to one of 100 tenants. */
export const mysqlShop = (orders, people = orders / 10) => `
  CREATE TABLE numbers (n INT PRIMARY KEY);
  INSERT INTO numbers VALUES ${Array.from({ length: Math.max(1000, orders / 1000) }, (_, n) => `(${n})`)};
  CREATE TABLE customers (id INT PRIMARY KEY, tenant_id INT, name VARCHAR(80), email VARCHAR(80), phone VARCHAR(20),
    country CHAR(2), created_at DATE);
  INSERT INTO customers SELECT i, i % 100, concat('Customer ', i), concat('c', i * 7919 % ${people}, '@example.org'),
    concat('555-', 1000000 + i), concat(char(65 + i % 20), 'B'), DATE '2020-01-01' + INTERVAL i % 1500 DAY FROM ${series(people)};
  CREATE TABLE orders (id INT PRIMARY KEY, customer_id INT, tenant_id INT, status VARCHAR(10), amount DECIMAL(8, 2),
    created_at DATE, ip VARCHAR(15));
  INSERT INTO orders SELECT i, 1 + i * 104729 % ${people}, (1 + i * 104729) % 100, if(i % 7, 'paid', 'open'), i * 37 % 10000 / 100,
    DATE '2020-01-01' + INTERVAL i % 1500 DAY, concat('10.0.', i % 250, '.', i % 199) FROM ${series(orders)};
  ALTER TABLE customers ADD UNIQUE (email), ADD INDEX (tenant_id);
  ANALYZE TABLE customers, orders`;
