# One store's analyst. Serve it with --var store=1.
tables:
  actor: { public_columns: all, allow_sensitive: all }
  category: { public_columns: all, allow_sensitive: all }
  language: { public_columns: all, allow_sensitive: all }
  country: { public_columns: all }
  city: { public_columns: all }
  film: { public_columns: all, masks: { replacement_cost: { bucket: 5 } } }
  film_actor: { public_columns: all }
  film_category: { public_columns: all }
  film_list: { public_columns: all }
  store: { public_columns: [store_id] }
  address:
    public_columns: [address_id, city_id, district]
    masks: { postal_code: { keep_first: 2 }, phone: { keep_last: 3 }, address2: redact }
  customer:
    public_columns: [customer_id, store_id, address_id, activebool]
    masks: { first_name: { keep_first: 1 }, last_name: pseudonym, email: email_domain, create_date: { date: year } }
    computed: { is_active: active = 1 }
    rows: store_id = :store
  staff:
    public_columns: [staff_id, store_id, active]
    masks: { username: pseudonym }
    rows: store_id = :store
  inventory: { public_columns: all, rows: store_id = :store }
  rental:
    public_columns: [rental_id, inventory_id, customer_id, staff_id]
    masks: { rental_date: { date: day }, return_date: { date: day } }
    rows: customer_id IN (SELECT customer_id FROM customer WHERE store_id = :store)
  payment:
    public_columns: [payment_id, customer_id, rental_id, amount]
    masks: { payment_date: { date: month } }
    rows: customer_id IN (SELECT customer_id FROM customer WHERE store_id = :store)
functions: [last_day]
queries:
  revenue_by_month:
    description: What was paid in each month, in payments of at least this amount.
    sql: SELECT payment_date, sum(amount) FROM payment WHERE amount >= :least GROUP BY 1 ORDER BY 1
    parameters: { least: number }
