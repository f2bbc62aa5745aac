-- CJ, ClusterJoin: Das Sarma, He and Chaudhuri, "ClusterJoin: A Similarity Joins Framework using
-- Map-Reduce", 2014. A set is at home with its nearest sampled pivot, and also visits each pivot
-- within reach. A large cell is split on a grid.
-- Departs: the filter is the general one for metrics; a pair meets where its smaller set is at home.
-- Variables: chunk_sets, the number of sets from which a cell is split.
-- Reads:  sets(set_id, size, tokens), whole
-- Makes:  pivots(pivots)
CREATE OR REPLACE TABLE pivots AS SELECT sampled(set_id, size, tokens, 32) AS pivots FROM sets;

-- Reads:  sets(set_id, side, size, tokens), split anyhow
--         pivots(pivots), whole
-- Makes:  visits(cell, at_home, side, set_id, size)
CREATE OR REPLACE VIEW visits AS
SELECT cell, cell = home AS at_home, side, set_id, size
FROM (
    SELECT *, nearest(to_pivots) AS home, unnest(within_reach(to_pivots, to_pivots[home])) AS cell
    FROM (SELECT side, set_id, size, distances(size, tokens, pivots) AS to_pivots FROM sets, pivots)
);

-- Reads:  visits(cell, at_home, side, set_id, size), split by cell
-- Makes:  gridded(cell, at_home, side, set_id, size, chunks)
CREATE OR REPLACE TABLE gridded AS
SELECT
    *,
    least(8, count_if(at_home) OVER (PARTITION BY cell) // getvariable('chunk_sets') + 1)::BIGINT
        AS chunks
FROM visits;

-- Reads:  gridded(cell, side, set_id, size, chunks), split anyhow
-- Makes:  probes(signature, side, set_id, size)
CREATE OR REPLACE TABLE probes AS
SELECT
    (cell * 8 + set_id % chunks) * 8 + unnest(range(chunks)) AS signature,
    other_side(side) AS side, set_id, size
FROM gridded;

-- Reads:  gridded(cell, at_home, side, set_id, size, chunks), split anyhow
-- Makes:  postings(signature, side, set_id, size)
CREATE OR REPLACE TABLE postings AS
SELECT (cell * 8 + unnest(range(chunks))) * 8 + set_id % chunks AS signature, side, set_id, size
FROM gridded
WHERE at_home;
