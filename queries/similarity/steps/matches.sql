-- The matching sets, and how many pairs of records each match stands for. In one table, the
-- records of one set may also match each other. If that table was mirrored, the set has already
-- met its own image, and a negative count takes out the pairs of a record with itself.
-- Variables: two_tables, two_sided.
-- Reads:  pair_overlaps, split anyhow
--         sets(set_id, side, size, tokens, copies), split anyhow
-- Makes:  matches(larger, smaller, larger_side, left_size, right_size, shared, record_pairs)
CREATE OR REPLACE VIEW matches AS
SELECT
    larger, smaller, larger_side,
    of_left(larger_side, larger_size, smaller_size) AS left_size,
    of_left(larger_side, smaller_size, larger_size) AS right_size,
    shared, record_pairs
FROM pair_overlaps
WHERE shared > 0 AND reaches(shared, left_size, right_size)
UNION ALL
SELECT
    set_id, set_id, side, size, size, weight_of(tokens),
    if(getvariable('two_sided'), -copies, copies::BIGINT * (copies - 1) // 2) AS record_pairs
FROM sets
WHERE NOT getvariable('two_tables') AND side = 0 AND record_pairs <> 0
    AND reaches(weight_of(tokens), size, size);
