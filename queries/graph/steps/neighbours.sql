-- Reads:  arcs(source, target), split by source
--         vertices(vertex, id), whole
-- Makes:  neighbours(source, neighbours)
CREATE TABLE neighbours AS
SELECT source, list_sort(list_distinct(list(id))) AS neighbours
FROM arcs
JOIN vertices ON vertex = target
GROUP BY source;

SELECT id AS vertex, coalesce(len(neighbours), 0) AS degree, coalesce(neighbours, []) AS neighbours
FROM vertices
LEFT JOIN neighbours ON source = vertices.vertex
ORDER BY vertices.vertex;
