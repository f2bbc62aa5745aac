-- The arcs in the order of a compressed sparse row layout. Repeats come out side by side, and
-- are merged as they are stored.
-- Reads:  arcs(source, target), whole
-- Makes:  adjacency(source, target)
CREATE TABLE adjacency AS
SELECT source, target
FROM arcs
ORDER BY source, target;
