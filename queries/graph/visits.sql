-- How often the walks that `sqlssj graph walk` wrote visit each vertex.
--
--     duckdb -cmd "SET VARIABLE input='walks.parquet'" -f queries/graph/visits.sql
--
-- Variables: input.
-- Gives: vertex, visits, share.
--
-- `make jobs` assembles this file from the parts that jobs.toml lists. Edit those.

SET SESSION TimeZone = 'UTC';
ATTACH ':memory:' AS work;
USE work;

SELECT vertex, count(*) AS visits, count(*) / sum(count(*)) OVER () AS share
FROM (
    SELECT unnest(path) AS vertex
    FROM query_table(coalesce(getvariable('input'), error('Set the variable `input` to a file.')))
)
GROUP BY vertex
ORDER BY visits DESC, vertex;
