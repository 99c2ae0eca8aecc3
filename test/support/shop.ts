// A small shop for tests. Every hidden value holds "SECRET", so one search shows that none got out.

export const SHOP = `
  CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT UNIQUE, city TEXT, status TEXT);
  INSERT INTO customers VALUES
    (1, 'Ada', 'z.SECRET@example.org', 'Leeds', 'active'),
    (2, 'Bob', 'm.SECRET@example.com', 'York', 'active'),
    (3, 'Cyd', 'a.SECRET@example.org', 'Leeds', 'closed');
  CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, total REAL);
  INSERT INTO orders VALUES (1, 1, 10.5), (2, 1, 20), (3, 2, 5);
  CREATE TABLE cards (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, number TEXT);
  INSERT INTO cards VALUES (1, 1, 'SECRET-4111');
  CREATE TABLE unlisted_SECRET (id INTEGER PRIMARY KEY, value TEXT);
  INSERT INTO unlisted_SECRET VALUES (1, 'SECRET');`;

export const SHOP_POLICY = {
  tables: {
    customers: { public_columns: ["id", "name", "city", "status"], allow_sensitive: ["name"] },
    orders: { public_columns: "all" },
  },
  denied_tables: ["cards"],
};

export const ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
