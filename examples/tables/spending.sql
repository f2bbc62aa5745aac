-- What did each customer spend, in orders of at least `least`?
SELECT name, sum(amount) AS spent
FROM orders JOIN customers ON customers.id = orders.customer
WHERE amount >= getvariable('least')
GROUP BY name
ORDER BY spent DESC;
