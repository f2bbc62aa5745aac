-- The walks that hit each vertex, in the order of an adjacency from vertices to walks.
-- Reads:  visits(vertex, walk), whole
-- Makes:  hits(vertex, walk)
CREATE TABLE hits AS
SELECT vertex, walk
FROM visits
ORDER BY vertex, walk;
