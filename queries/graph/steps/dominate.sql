-- How many vertices do the first picks dominate? `first_hits` counts, for each pick, the walks that
-- hit it and no earlier pick, out of `walks_per_vertex` from each of `vertex_count` vertices.
-- The error is binomial, which bounds that of so even a sample.
-- Reads:  first_hits(rank, vertex, walks), whole
--         vertices(vertex, id), whole
-- Makes:  dominators(rank, vertex, gain, dominated, standard_error)
CREATE TABLE dominators AS
SELECT
    rank,
    id AS vertex,
    walks / getvariable('walks_per_vertex') AS gain,
    hit / getvariable('walks_per_vertex') AS dominated,
    sqrt((hit + 1) * (total - hit + 1) / (total + 2)) / getvariable('walks_per_vertex')
        AS standard_error
FROM (
    SELECT
        *,
        sum(walks) OVER (ORDER BY rank) AS hit,
        getvariable('walks_per_vertex')::DOUBLE * getvariable('vertex_count') AS total
    FROM first_hits
)
JOIN vertices USING (vertex)
ORDER BY rank;
