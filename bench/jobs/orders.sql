-- SQLite's job in the benchmark: fills, indexes, joins and updates two tables.
CREATE TABLE customer(id INTEGER PRIMARY KEY, name TEXT, city TEXT);
CREATE TABLE purchase(id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, price REAL, day TEXT);
INSERT INTO customer
    SELECT value, printf('name %x', value * 2654435761 % 99991), 'city ' || (value * 7 % 61)
    FROM generate_series(1, 2000);
INSERT INTO purchase
    SELECT value, 1 + value * value % 1999, 'item ' || (value * 48271 % 503), value * 16807 % 9973 / 7.0,
           date('2020-01-01', (value * 69621 % 1000) || ' days')
    FROM generate_series(1, 10000);
CREATE INDEX by_customer ON purchase(customer, day);
CREATE INDEX by_item ON purchase(item);
SELECT city, count(*), avg(price) FROM customer JOIN purchase ON customer.id = customer
    GROUP BY city ORDER BY 3;
SELECT item, day, sum(price) OVER (PARTITION BY item ORDER BY day) FROM purchase WHERE item LIKE '%1%';
UPDATE purchase SET price = price * 1.1, item = upper(item) WHERE customer % 3 = 0;
DELETE FROM purchase WHERE day < '2020-06';
SELECT json_group_array(json_object('name', name, 'spent',
    (SELECT total(price) FROM purchase WHERE customer = customer.id))) FROM customer;
