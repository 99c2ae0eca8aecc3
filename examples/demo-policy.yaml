# The demo shop's policy. Only what is listed here exists for the assistant.
version: 1
database: shop.db
pseudonym_key_file: pseudonym.key # a secret, which `demo` makes
audit_key_file: audit.key # another, which chains the audit log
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
  staff:
    public_columns: [id, department] # name and salary are NULL
  tickets:
    description: Customers' complaints.
    public_columns: [id, customer_id, created_at]
    masks:
      sender: { pseudonym: folded }
      body: scrub # takes out addresses and long numbers. A name in the text would stay
      details: { json_keys: [channel] }

summaries: # real figures, for groups of at least 5 people
  pay_by_department:
    from: staff
    by: [department]
    measures: { average_salary: { avg: salary } }

queries:
  tickets_from: # a look-up: it lets a caller test guesses at an address, 60 an hour
    description: The tickets that came from an e-mail address, with their customer.
    sql: |
      SELECT t.customer_id, c.city, t.body, t.details
      FROM tickets t JOIN customers c ON c.id = t.customer_id
      WHERE t.sender = :address ORDER BY t.id
    parameters:
      address: { pseudonym_of: tickets.sender }

denied_tables: [payment_methods]
