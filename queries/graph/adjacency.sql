-- Each vertex of an edge table, with its degree and its neighbours.
--
--     duckdb -cmd "SET VARIABLE input='edges.parquet'" -f queries/graph/adjacency.sql
--
-- Variables: input; source_column and target_column; direction ('out', 'in' or 'both').
-- Gives: vertex, degree, neighbours.
--
-- `make jobs` assembles this file from the parts that jobs.toml lists. Edit those.

SET SESSION TimeZone = 'UTC';
ATTACH ':memory:' AS work;
USE work;

-- The edges in the file that `input` names. Its columns are `source` and `target`, unless the
-- variables `source_column` and `target_column` name others.
-- Makes:  edge_list(source, target)
CREATE VIEW edge_list AS
SELECT
    coalesce(source, error('An edge has no source.')) AS source,
    coalesce(target, error('An edge has no target.')) AS target
FROM (
    SELECT
        COLUMNS([coalesce(getvariable('source_column'), 'source')]) AS source,
        COLUMNS([coalesce(getvariable('target_column'), 'target')]) AS target
    FROM query_table(coalesce(getvariable('input'), error('Set the variable `input` to a file.')))
);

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

-- The moves that a walk may make. The variable `direction` is 'out' (along edges, the default),
-- 'in' (against them) or 'both'. A loop is one move, whatever the direction.
-- Reads:  numbered_edges(source, target), split anyhow
-- Makes:  arcs(source, target)
CREATE VIEW arcs AS
SELECT *
FROM numbered_edges
WHERE CASE coalesce(getvariable('direction'), 'out')
    WHEN 'out' THEN true
    WHEN 'both' THEN source <> target
    WHEN 'in' THEN false
    ELSE error('The variable `direction` must be out, in or both.')
END
UNION ALL
SELECT * REPLACE (target AS source, source AS target)
FROM numbered_edges
WHERE getvariable('direction') IN ('in', 'both');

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
