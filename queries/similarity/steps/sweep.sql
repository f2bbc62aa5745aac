-- Reads:  matches(left_size, right_size, shared, record_pairs), split anyhow
-- Makes:  ratios(above, below, pairs), with a row per partition for each
CREATE OR REPLACE VIEW ratios AS
SELECT
    numerator(shared, left_size, right_size) AS above,
    denominator(shared, left_size, right_size) AS below,
    sum(record_pairs)::BIGINT AS pairs
FROM matches
GROUP BY above, below;

-- The pairs at or above each threshold.
-- Variables: sweep, a list of thresholds, each with its `p` and `q`.
-- Reads:  ratios(above, below, pairs), whole
-- Makes:  sweep(threshold, pairs)
CREATE OR REPLACE TABLE sweep AS
SELECT threshold, coalesce(sum(pairs), 0)::BIGINT AS pairs
FROM (SELECT unnest(getvariable('sweep'), recursive := true))
LEFT JOIN ratios ON above * q >= p * below
GROUP BY threshold;
