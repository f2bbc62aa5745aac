-- Each pair once. Batches meet once to begin with.
-- Variables: by_size.
-- Reads:  meetings(larger, smaller), split by larger, smaller
-- Makes:  candidates(larger, smaller)
CREATE OR REPLACE TABLE candidates AS
SELECT (pair >> 32)::INTEGER AS larger, (pair & 2147483647)::INTEGER AS smaller
FROM (SELECT DISTINCT (larger::BIGINT << 32) | smaller AS pair FROM meetings)
WHERE NOT getvariable('by_size')
UNION ALL
SELECT larger, smaller FROM meetings WHERE getvariable('by_size');
