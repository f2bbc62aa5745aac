-- The edges, between vertex numbers. A weight passes through. One end is looked up at a time, so
-- that each join can have all the memory.
-- Reads:  edge_list(source, target), split anyhow
--         vertices(vertex, id), whole
-- Makes:  half_numbered_edges(source, target)
CREATE VIEW half_numbered_edges AS
SELECT edge_list.* REPLACE (vertex AS source)
FROM edge_list
JOIN vertices ON id = source;

-- Reads:  half_numbered_edges(source, target), split anyhow
--         vertices(vertex, id), whole
-- Makes:  numbered_edges(source, target)
CREATE VIEW numbered_edges AS
SELECT half_numbered_edges.* REPLACE (vertex AS target)
FROM half_numbered_edges
JOIN vertices ON id = target;
