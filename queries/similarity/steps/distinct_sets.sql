-- Records that differ at most in their private tokens match alike, and are joined once.
-- Reads:  ranked_records(side, record, size, tokens), split by size, tokens
-- Makes:  distinct_sets(side, size, tokens, records)
CREATE OR REPLACE TABLE distinct_sets AS
SELECT side, size, tokens, list(record) AS records
FROM ranked_records
GROUP BY side, size, tokens;
