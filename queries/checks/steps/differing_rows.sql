-- Reads:  differences
FROM differences ORDER BY coalesce(source, target);
