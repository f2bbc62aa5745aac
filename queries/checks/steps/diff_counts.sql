-- Reads:  source_rows, columns, differences
SET VARIABLE mismatches = (
    SELECT 'SELECT map_from_entries(list_filter([' || string_agg(
        format('({}, count(*) FILTER (source.{} IS DISTINCT FROM target.{}))',
            quoted(name), named(name), named(name)), ', ' ORDER BY place)
        || $$], lambda entry: entry[2] > 0)) FROM differences WHERE status = 'changed'$$
    FROM columns WHERE shared AND side = 'source'
);

SELECT
    (SELECT count(*) FROM source_rows) - count(*) FILTER (status <> 'extra') AS same,
    count(*) FILTER (status = 'changed') AS changed,
    count(*) FILTER (status = 'missing') AS missing,
    count(*) FILTER (status = 'extra') AS extra,
    (FROM query(getvariable('mismatches'))) AS columns,
    (SELECT coalesce(list(name ORDER BY place), []) FROM columns WHERE NOT shared) AS on_one_side
FROM differences;
