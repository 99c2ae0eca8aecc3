# The demo shop in the open form: everything not named here is readable, new tables and columns included.
database: shop.db
allowed_statements: [SELECT]
denied_tables: [payment_methods]
masked_columns:
  customers: [name, email, phone, password_hash]
  audit_logs: [message]
  staff: [name, salary]
  tickets: [sender, body, details]
max_rows: 500
