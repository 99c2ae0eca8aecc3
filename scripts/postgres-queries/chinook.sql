-- One query a line. Each must have one right answer: ORDER BY breaks every tie that LIMIT or an aggregate could see.
SELECT * FROM employee ORDER BY employee_id
SELECT * FROM customer WHERE country IN ('Brazil', 'Czech Republic')
SELECT billing_country, sum(total), count(*) FROM invoice GROUP BY 1 ORDER BY 2 DESC, 1
SELECT c.*, sum(i.total) FROM customer c JOIN invoice i USING (customer_id) GROUP BY c.customer_id ORDER BY sum(i.total) DESC, c.customer_id LIMIT 5
SELECT ar.name, count(DISTINCT al.album_id), count(*) FROM artist ar JOIN album al USING (artist_id) JOIN track USING (album_id) GROUP BY ar.artist_id ORDER BY 3 DESC, 1 LIMIT 10
SELECT e.last_name, boss.last_name FROM employee e LEFT JOIN employee boss ON boss.employee_id = e.reports_to
WITH RECURSIVE chain AS (SELECT employee_id, ARRAY[last_name::text] AS path FROM employee WHERE reports_to IS NULL UNION ALL SELECT e.employee_id, path || e.last_name::text FROM employee e JOIN chain c ON e.reports_to = c.employee_id) SELECT * FROM chain ORDER BY path
SELECT last_name, age(hire_date, birth_date), hire_date::date - birth_date::date FROM employee
SELECT extract(year FROM invoice_date) AS year, sum(total), sum(total) / lag(sum(total)) OVER (ORDER BY extract(year FROM invoice_date)) - 1 AS growth FROM invoice GROUP BY 1
SELECT to_char(invoice_date, 'YYYY "Q"Q'), to_char(sum(total), 'FM9,990.00') FROM invoice GROUP BY 1 ORDER BY 1
SELECT invoice_id, invoice_date AT TIME ZONE 'UTC' AT TIME ZONE 'America/Sao_Paulo' FROM invoice WHERE invoice_id < 6
SELECT g.name, sum(milliseconds) * INTERVAL '1 ms' FROM track JOIN genre g USING (genre_id) GROUP BY g.genre_id
SELECT DISTINCT ON (billing_country) billing_country, g.name, count(*) FROM invoice JOIN invoice_line USING (invoice_id) JOIN track USING (track_id) JOIN genre g USING (genre_id) GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2
SELECT name FROM artist a WHERE NOT EXISTS (SELECT 1 FROM album WHERE album.artist_id = a.artist_id)
SELECT count(*) FROM track WHERE track_id NOT IN (SELECT track_id FROM invoice_line)
SELECT t.name FROM track t WHERE milliseconds > 2 * (SELECT avg(milliseconds) FROM track u WHERE u.genre_id = t.genre_id) AND genre_id = 2
SELECT p.name, count(track_id), coalesce(sum(bytes), 0) FROM playlist p LEFT JOIN playlist_track USING (playlist_id) LEFT JOIN track USING (track_id) GROUP BY p.playlist_id
SELECT a.playlist_id, b.playlist_id, count(*) FROM playlist_track a JOIN playlist_track b ON a.track_id = b.track_id AND a.playlist_id < b.playlist_id GROUP BY 1, 2
SELECT title, name FROM album NATURAL JOIN artist WHERE name ILIKE '%zeppelin%'
SELECT coalesce(c.city, e.city), count(customer_id), count(employee_id) FROM customer c FULL JOIN employee e ON e.city = c.city GROUP BY 1
SELECT trim(person), count(*) FROM track, unnest(string_to_array(composer, ',')) person GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10
SELECT name, char_length(name), octet_length(name), upper(name) FROM artist WHERE name ~ '[^ -~]'
SELECT 'Ünïcödé 🎵' AS "étiquette", name FROM artist WHERE name LIKE 'Antônio%'
SELECT regexp_replace(phone, '\D', '', 'g'), substring(email FROM '\.([a-z]+)$') FROM customer
SELECT m.name, percentile_cont(0.5) WITHIN GROUP (ORDER BY bytes), var_pop(unit_price) FROM track JOIN media_type m USING (media_type_id) GROUP BY m.media_type_id
SELECT invoice_id, total, cume_dist() OVER (ORDER BY total), first_value(invoice_id) OVER (ORDER BY total DESC, invoice_id) FROM invoice WHERE customer_id = 2
SELECT billing_country, billing_state, sum(total) FROM invoice WHERE billing_country IN ('USA', 'Canada') GROUP BY ROLLUP (1, 2) ORDER BY 1 NULLS LAST, 2 NULLS FIRST
SELECT count(*) FROM invoice i WHERE total IS DISTINCT FROM (SELECT sum(unit_price * quantity) FROM invoice_line l WHERE l.invoice_id = i.invoice_id)
SELECT al.title, (SELECT jsonb_agg(name ORDER BY track_id) FROM track t WHERE t.album_id = al.album_id) FROM album al WHERE album_id < 5
SELECT row_to_json(g) FROM genre g WHERE (genre_id, name) > (20, '')
SELECT ARRAY(SELECT DISTINCT country FROM customer ORDER BY 1)
(SELECT 'longest', name FROM track ORDER BY milliseconds DESC LIMIT 2) UNION ALL (SELECT 'shortest', name FROM track ORDER BY milliseconds LIMIT 2)
SELECT track_id, name FROM track ORDER BY name COLLATE "C", track_id OFFSET 100 LIMIT 10
SELECT sum(bytes::numeric) ^ 2, sum(bytes) / 7, max(bytes) % 1000, 1 / 3.0, sqrt(max(milliseconds)) FROM track
SELECT r.* FROM customer c, jsonb_to_record(to_jsonb(c)) AS r(city text, support_rep_id int) WHERE c.company IS NOT NULL
SELECT e.last_name, top.customer_id FROM employee e LEFT JOIN LATERAL (SELECT customer_id FROM customer JOIN invoice USING (customer_id) WHERE support_rep_id = e.employee_id GROUP BY 1 ORDER BY sum(total) DESC, 1 LIMIT 1) top ON true
