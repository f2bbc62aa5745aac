-- The source rows with no target row of their `key` whose `value` is within `tolerance`. If any
-- value is, the nearest one below or above is, so no group is searched pair by pair.
-- Reads:  source_typed, target_typed
-- Makes:  misses
SET VARIABLE key_names = names_in(coalesce(getvariable('key'), error('Set the variable `key`.')));
SET VARIABLE value_names = names_in(coalesce(getvariable('value'), error('Set the variable `value`.')));

CREATE MACRO measured(rows) AS TABLE
SELECT row(*COLUMNS(getvariable('key_names'))) AS key, COLUMNS(getvariable('value_names')) AS value
FROM query_table(rows);

CREATE MACRO is_close(first, second) AS coalesce(
    abs(first - second) <= coalesce(getvariable('tolerance'), error('Set the variable `tolerance`.')),
    false);

CREATE TABLE candidates AS FROM measured('target_typed');

CREATE VIEW misses AS
WITH none_below AS (
    SELECT source.* FROM measured('source_typed') AS source
    ASOF LEFT JOIN candidates AS below ON source.key = below.key AND source.value >= below.value
    WHERE NOT is_close(source.value, below.value)
)
SELECT source.* FROM none_below AS source
ASOF LEFT JOIN candidates AS above ON source.key = above.key AND source.value <= above.value
WHERE NOT is_close(source.value, above.value);
