-- Which ids are vertices?
-- Reads:  edge_list(source, target), split anyhow
-- Makes:  endpoints(id)
CREATE VIEW endpoints AS
SELECT source AS id FROM edge_list
UNION ALL
SELECT target FROM edge_list;

-- Integer ids in a range of up to 2^array_bits then index an array, and are not hashed.
SET SESSION perfect_ht_threshold = coalesce(getvariable('array_bits'), 22);

-- Reads:  endpoints(id), split by id
-- Makes:  ids(id)
CREATE TABLE ids AS
SELECT id
FROM endpoints
GROUP BY id;

RESET SESSION perfect_ht_threshold;

-- Vertices are numbered in the order of their ids, so the order of the rows does not matter.
-- Reads:  ids(id), whole
-- Makes:  vertices(vertex, id)
CREATE TABLE vertices AS
SELECT (row_number() OVER (ORDER BY id) - 1)::INTEGER AS vertex, id
FROM ids;

DROP TABLE ids;
