-- The edges, between vertex numbers. A weight passes through.
-- Reads:  edge_list(source, target), split anyhow
--         vertices(vertex, id), whole
-- Makes:  numbered_edges(source, target)
CREATE VIEW numbered_edges AS
SELECT edge_list.* REPLACE (tail.vertex AS source, head.vertex AS target)
FROM edge_list
JOIN vertices AS tail ON tail.id = edge_list.source
JOIN vertices AS head ON head.id = edge_list.target;
