-- MR, MRSimJoin: Silva and Reed, "Exploiting MapReduce-based Similarity Joins", 2012. Sets go to
-- the base partition of their nearest pivot, and to a window for each other pivot within reach.
-- Partitions that are still large are split again in the same way.
-- Departs: a window is two partitions, one for each direction; the depth is limited to two.
-- Variables: chunk_sets, the number of sets from which a partition is split.

-- A set is in a partition twice, to probe and to be found. With 4 pivots there are 16 partitions.
CREATE OR REPLACE TEMP MACRO partitions(to_pivots, probing) AS
    list_transform(
        within_reach(to_pivots, list_min(to_pivots)),
        lambda other: if(probing, 4 * other + nearest(to_pivots), 4 * nearest(to_pivots) + other) - 5
    );

-- Reads:  sets(set_id, size, tokens), whole
-- Makes:  pivots(pivots)
CREATE OR REPLACE TABLE pivots AS SELECT sampled(set_id, size, tokens, 4) AS pivots FROM sets;

-- Reads:  sets(set_id, side, size, tokens), split anyhow
--         pivots(pivots), whole
-- Makes:  first_round(cell, probing, side, set_id, size, tokens)
CREATE OR REPLACE TABLE first_round AS
SELECT unnest(partitions(to_pivots, probing)) AS cell, probing, side, set_id, size, tokens
FROM (
    SELECT *, distances(size, tokens, pivots) AS to_pivots, unnest([false, true]) AS probing
    FROM sets, pivots
);

-- A small partition has one pivot, and so stays whole.
-- Reads:  first_round(cell, probing, side, set_id, size, tokens), split by cell
-- Makes:  second_round(signature, probing, side, set_id, size)
CREATE OR REPLACE TABLE second_round AS
WITH cell_pivots AS (
    SELECT
        cell,
        sampled(set_id + cell + 1, size, tokens, 4)[:if(count(*) > getvariable('chunk_sets'), 4, 1)]
            AS pivots
    FROM first_round
    WHERE NOT probing
    GROUP BY cell
)
SELECT 16 * cell + unnest(partitions(to_pivots, probing)) AS signature, probing, side, set_id, size
FROM (SELECT *, distances(size, tokens, pivots) AS to_pivots FROM first_round JOIN cell_pivots USING (cell));

-- Reads:  second_round(signature, probing, side, set_id, size), split anyhow
-- Makes:  probes(signature, side, set_id, size)
CREATE OR REPLACE TABLE probes AS
SELECT signature, other_side(side) AS side, set_id, size FROM second_round WHERE probing;

-- Reads:  second_round(signature, probing, side, set_id, size), split anyhow
-- Makes:  postings(signature, side, set_id, size)
CREATE OR REPLACE TABLE postings AS
SELECT signature, side, set_id, size FROM second_round WHERE NOT probing;
