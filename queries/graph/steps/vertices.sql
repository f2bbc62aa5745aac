-- Which ids are vertices?
-- Reads:  edge_list(source, target), split anyhow
-- Makes:  endpoints(id)
CREATE VIEW endpoints AS
SELECT unnest([source, target]) AS id
FROM edge_list;

-- Reads:  endpoints(id), split by id
-- Makes:  ids(id)
CREATE TABLE ids AS
SELECT DISTINCT id
FROM endpoints;

-- Vertices are numbered in the order of their ids, so the order of the rows does not matter.
-- Reads:  ids(id), whole
-- Makes:  vertices(vertex, id)
CREATE TABLE vertices AS
SELECT (row_number() OVER (ORDER BY id) - 1)::INTEGER AS vertex, id
FROM ids;

DROP TABLE ids;
