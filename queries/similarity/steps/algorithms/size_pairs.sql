-- The sizes that can match, and in how many tokens two such sets differ at most.
-- Reads:  sizes(size, side), whole
-- Makes:  size_pairs(size, side, index_size, least_overlap, most_differences)
CREATE OR REPLACE TABLE size_pairs AS
SELECT
    a.size, a.side, b.size AS index_size,
    needed(a.side, a.size, b.size) AS least_overlap,
    max(a.size + b.size - 2 * needed(a.side, a.size, b.size)) OVER (PARTITION BY b.size, b.side)
        AS most_differences
FROM sizes AS a
JOIN sizes AS b ON b.side = other_side(a.side) AND b.size <= a.size
WHERE needed(a.side, a.size, b.size) <= b.size;

-- Reads:  size_pairs(side, index_size, most_differences), whole
-- Makes:  index_sizes(size, side, most_differences)
CREATE OR REPLACE TABLE index_sizes AS
SELECT DISTINCT index_size AS size, other_side(side) AS side, most_differences FROM size_pairs;

-- Each set with all its tokens: its private ones are back, as numbers that no other set has.
-- Reads:  sets(set_id, side, size, tokens), split anyhow
-- Makes:  whole_sets(set_id, side, size, tokens)
CREATE OR REPLACE TABLE whole_sets AS
SELECT
    set_id, side, size,
    list_transform(range(size - len(tokens)), lambda i: i - (set_id + 1::BIGINT << 31)) || tokens
        AS tokens
FROM sets;
