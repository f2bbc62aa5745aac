-- The arcs in the order of a compressed sparse row layout. Repeats come out side by side, and
-- are merged as they are stored. A weight passes through.
-- Reads:  moves(source, target), whole
-- Makes:  adjacency(source, target)
CREATE TABLE adjacency AS
SELECT *
FROM moves
WHERE source >= coalesce(getvariable('first_source'), 0)
    AND source < coalesce(getvariable('end_source'), 2147483647)
ORDER BY source, target;
