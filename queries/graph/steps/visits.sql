SELECT vertex, count(*) AS visits, count(*) / sum(count(*)) OVER () AS share
FROM (
    SELECT unnest(path) AS vertex
    FROM query_table(coalesce(getvariable('input'), error('Set the variable `input` to a file.')))
)
GROUP BY vertex
ORDER BY visits DESC, vertex;
