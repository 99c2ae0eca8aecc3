-- One query a line. Each must have one right answer: ORDER BY breaks every tie that LIMIT or an aggregate could see.
SELECT count(*) FROM rental
SELECT * FROM film ORDER BY film_id LIMIT 20
SELECT * FROM staff ORDER BY staff_id
TABLE language
SELECT rating, count(*), round(avg(length), 1) FROM film GROUP BY rating ORDER BY rating
SELECT c.customer_id, c.first_name, c.last_name, sum(p.amount) FROM customer c JOIN payment p USING (customer_id) GROUP BY c.customer_id ORDER BY 4 DESC, 1 LIMIT 10
SELECT f.*, count(i.inventory_id) FROM film f LEFT JOIN inventory i USING (film_id) GROUP BY f.film_id ORDER BY f.film_id LIMIT 30
SELECT a.first_name || ' ' || a.last_name AS actor, count(*) FROM actor a JOIN film_actor USING (actor_id) GROUP BY a.actor_id HAVING count(*) > 35 ORDER BY 2 DESC, 1
SELECT date_trunc('month', payment_date) AS month, sum(amount) FROM payment GROUP BY 1 ORDER BY 1
SELECT to_char(payment_date AT TIME ZONE 'Asia/Tokyo', 'YYYY-"W"IW') AS week, count(*) FROM payment GROUP BY week ORDER BY week
SELECT extract(isodow FROM rental_date) AS day, extract(hour FROM rental_date) / 6 AS quarter, count(*) FROM rental GROUP BY 1, 2
SELECT avg(return_date - rental_date), max(return_date - rental_date), justify_hours(min(return_date - rental_date)) FROM rental
SELECT count(*) FILTER (WHERE return_date IS NULL) AS open, count(*) FILTER (WHERE return_date > rental_date + INTERVAL '7 days') AS late FROM rental
SELECT f.title, count(*) FROM rental r JOIN inventory USING (inventory_id) JOIN film f USING (film_id) WHERE r.return_date > r.rental_date + make_interval(days => f.rental_duration) GROUP BY f.film_id ORDER BY 2 DESC, 1 LIMIT 10
SELECT DISTINCT ON (customer_id) customer_id, rental_id, rental_date FROM rental ORDER BY customer_id, rental_date DESC, rental_id
SELECT c.customer_id, last.amount FROM customer c CROSS JOIN LATERAL (SELECT amount FROM payment p WHERE p.customer_id = c.customer_id ORDER BY payment_date DESC, payment_id LIMIT 2) last WHERE c.customer_id < 20
SELECT payment_id, sum(amount) OVER (ORDER BY payment_date, payment_id) FROM payment WHERE customer_id = 7
SELECT day, avg(total) OVER (ORDER BY day ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) FROM (SELECT payment_date::date AS day, sum(amount) AS total FROM payment GROUP BY 1) d
SELECT payment_id, count(*) OVER (ORDER BY payment_date RANGE BETWEEN INTERVAL '10 days' PRECEDING AND CURRENT ROW) FROM payment WHERE customer_id = 1
SELECT * FROM (SELECT rating, title, rank() OVER (PARTITION BY rating ORDER BY length DESC) AS place FROM film) r WHERE place <= 2
SELECT customer_id, ntile(4) OVER w, percent_rank() OVER w FROM payment GROUP BY customer_id WINDOW w AS (ORDER BY sum(amount), customer_id)
SELECT rental_id, rental_date - lag(rental_date) OVER (ORDER BY rental_date, rental_id) AS gap FROM rental WHERE customer_id = 5
SELECT percentile_cont(ARRAY[0.25, 0.5, 0.75]) WITHIN GROUP (ORDER BY length), percentile_disc(0.9) WITHIN GROUP (ORDER BY replacement_cost) FROM film
SELECT rating, mode() WITHIN GROUP (ORDER BY rental_rate), rank(100) WITHIN GROUP (ORDER BY length) FROM film GROUP BY 1
SELECT round(corr(length, rental_rate)::numeric, 6), round(stddev(length), 4), round(regr_slope(replacement_cost, length)::numeric, 6) FROM film
SELECT rating, rental_rate, grouping(rating, rental_rate), count(*) FROM film GROUP BY CUBE (rating, rental_rate)
SELECT store_id, active, count(*) FROM customer GROUP BY GROUPING SETS ((store_id), (active), ())
SELECT country, city, count(*) FROM customer JOIN address USING (address_id) JOIN city USING (city_id) JOIN country USING (country_id) WHERE country LIKE 'C%' GROUP BY ROLLUP (country, city)
SELECT width_bucket(length, 40, 200, 8) AS bin, count(*) FROM film GROUP BY bin ORDER BY bin
SELECT feature, count(*) FROM film, unnest(special_features) AS feature GROUP BY 1
SELECT count(*) FROM film WHERE special_features @> ARRAY['Trailers', 'Commentaries'] AND NOT 'Deleted Scenes' = ANY (special_features)
SELECT film_id, special_features[1], special_features[2:], cardinality(special_features), array_to_string(special_features, ' | ') FROM film WHERE film_id <= 15
SELECT c.name, array_agg(f.film_id ORDER BY f.film_id) FILTER (WHERE f.length > 180) FROM category c JOIN film_category USING (category_id) JOIN film f USING (film_id) GROUP BY c.category_id
SELECT f.title, string_agg(a.last_name, ', ' ORDER BY a.last_name) FROM film f JOIN film_actor USING (film_id) JOIN actor a USING (actor_id) WHERE f.film_id < 10 GROUP BY f.film_id
SELECT title FROM film WHERE fulltext @@ to_tsquery('english', 'shark & crocodile')
SELECT title, ts_rank(fulltext, q), ts_headline(description, q) FROM film, websearch_to_tsquery('mad scientist -boat') q WHERE fulltext @@ q ORDER BY title LIMIT 5
SELECT count(*) FROM film WHERE rating >= 'PG-13'::mpaa_rating AND release_year = 2006::public.year
SELECT r, count(f.film_id) FROM unnest(enum_range(NULL::mpaa_rating)) r LEFT JOIN film f ON f.rating = r AND f.length > 184 GROUP BY r ORDER BY r
SELECT (regexp_match(description, '^An? (\w+) (\w+)'))[2] AS genre, count(*) FROM film GROUP BY 1
SELECT word, count(*) FROM film, regexp_split_to_table(lower(title), '\s+') word GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10
SELECT title FROM film WHERE title ~* '^a.*(er|or)$' AND title NOT SIMILAR TO '%(X|Z)%' AND description NOT ILIKE '%boat%'
SELECT split_part(email, '@', 2), initcap(min(first_name)), lpad(count(*)::text, 6, '0') FROM customer GROUP BY 1
SELECT format('%s (%s min)', title, length), position('A' IN title), overlay(title PLACING '**' FROM 2), translate(title, 'AE', 'ae') FROM film WHERE film_id < 6
SELECT jsonb_build_object('title', title, 'features', special_features, 'rate', rental_rate) FROM film WHERE film_id < 6
SELECT json_agg(l ORDER BY language_id) FROM language l
SELECT jsonb_object_agg(rating, n) FROM (SELECT rating, count(*) AS n FROM film GROUP BY 1) r
SELECT e.key, e.value FROM store s, jsonb_each_text(to_jsonb(s) - 'last_update') e
SELECT count(*) FROM film WHERE to_jsonb(special_features) ? 'Trailers' AND to_jsonb(special_features) ?| ARRAY['Commentaries']
SELECT jsonb_path_query(to_jsonb(f), '$.special_features[*] ? (@ starts with "B")') FROM film f WHERE film_id < 10
SELECT d::date, count(r.rental_id) FROM generate_series(DATE '2022-05-20', DATE '2022-06-05', INTERVAL '1 day') d LEFT JOIN rental r ON r.rental_date::date = d GROUP BY 1 ORDER BY 1
SELECT date_bin('12 hours', rental_date, TIMESTAMPTZ '2022-01-01'), count(*) FROM rental WHERE rental_date < '2022-05-28' GROUP BY 1
SELECT count(*) FROM rental WHERE tstzrange(rental_date, return_date) @> TIMESTAMPTZ '2022-07-10 12:00+02'
SELECT count(*) FROM rental WHERE (rental_date, return_date) OVERLAPS (TIMESTAMPTZ '2022-06-20', INTERVAL '1 day')
WITH first AS (SELECT customer_id, date_trunc('month', min(rental_date)) AS cohort FROM rental GROUP BY 1) SELECT cohort, date_trunc('month', rental_date), count(DISTINCT customer_id) FROM first JOIN rental USING (customer_id) GROUP BY 1, 2
WITH RECURSIVE near(actor_id, steps) AS (SELECT 1, 0 UNION SELECT b.actor_id, steps + 1 FROM near JOIN film_actor a USING (actor_id) JOIN film_actor b USING (film_id) WHERE steps < 2) SELECT steps, count(*) FROM near GROUP BY 1
WITH film AS MATERIALIZED (SELECT * FROM film WHERE length > 180) SELECT count(*), (SELECT count(*) FROM public.film) FROM film
SELECT title FROM film f WHERE NOT EXISTS (SELECT FROM inventory i WHERE i.film_id = f.film_id)
SELECT title FROM film WHERE length >= ALL (SELECT length FROM film WHERE rating = 'G')
SELECT first_name FROM actor INTERSECT SELECT first_name FROM customer
SELECT film_id FROM inventory WHERE store_id = 1 EXCEPT ALL SELECT film_id FROM inventory WHERE store_id = 2
SELECT title, length FROM film ORDER BY length DESC FETCH FIRST 1 ROW WITH TIES
SELECT public.city.city, public.country.country FROM public.city JOIN public.country ON public.city.country_id = public.country.country_id WHERE city.city_id < 9
SELECT count(*), sum(amount) FROM payment_p2022_03
SELECT (SELECT count(*) FROM ONLY payment), count(*) FROM payment WHERE payment_date >= '2022-06-01'
SELECT * FROM sales_by_store
SELECT category, total_sales, round(100 * total_sales / sum(total_sales) OVER (), 2) FROM sales_by_film_category
SELECT name, "zip code" FROM customer_list WHERE country = 'Japan'
SELECT fid, title, price FROM film_list WHERE category = 'Music' AND price < 1
SELECT * FROM rental_by_category
SELECT v.band, count(*) FROM film JOIN (VALUES ('short', int4range(0, 60)), ('long', int4range(60, NULL))) v(band, span) ON length::int <@ v.span GROUP BY 1
SELECT CASE WHEN activebool AND active = 1 THEN 'on' ELSE 'off' END, bool_and(email IS NOT NULL), greatest(max(create_date), DATE '2022-03-01') FROM customer GROUP BY 1
SELECT staff_id, md5(username), length(picture), encode(picture, 'base64') FROM staff
