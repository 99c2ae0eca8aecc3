# A small policy for the demo shop. Only what is listed here exists for the assistant.
version: 1
database: shop.db
error_flag: true # a refusal also sets MCP's isError

tables:
  customers:
    description: One row per account.
    public_columns: [id, city, country_code, status, created_at]
    masks:
      name: { keep_first: 1 }
      email: email_domain
      phone: redact
    # password_hash is in neither list, so it is NULL.
    descriptions:
      status: active, paused or closed
  products:
    public_columns: all
    allow_sensitive: [name] # a product's name is no one's secret
  orders:
    description: An order is worth its quantity times the product's price.
    public_columns: [id, customer_id, product_id, quantity, created_at]
  transactions:
    public_columns: [id, customer_id, amount_cents, currency, status, created_at]
    descriptions:
      status: settled, pending, refunded or failed. Only settled money was spent.
  audit_logs:
    public_columns: [id, event_type, severity, created_at]

denied_tables: [payment_methods]
