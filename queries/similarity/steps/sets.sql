-- Reads:  sets_to_join(side, size), split by size
-- Makes:  size_counts(size, side, sets)
CREATE OR REPLACE TABLE size_counts AS
SELECT size, side, count(*) AS sets FROM sets_to_join GROUP BY size, side;

-- Reads:  size_counts(size, side, sets), whole
-- Makes:  sizes(size, side, sets, smaller_sets)
CREATE OR REPLACE TABLE sizes AS
SELECT *, (sum(sets) OVER (ORDER BY size, side) - sets)::INTEGER AS smaller_sets FROM size_counts;

-- Sets are numbered from 0 in order of size, so that a lower number also means "not larger".
-- Reads:  sets_to_join(side, size, tokens, records), split by size
--         sizes(size, side, smaller_sets), whole
-- Makes:  sets(set_id, side, size, tokens, records, copies)
CREATE OR REPLACE TABLE sets AS
SELECT
    (smaller_sets + place - 1)::INTEGER AS set_id,
    side, size, tokens, records, len(records)::INTEGER AS copies
FROM (SELECT *, row_number() OVER (PARTITION BY size, side) AS place FROM sets_to_join)
JOIN sizes USING (size, side);

-- The size that three in four sets stay within.
SET VARIABLE typical_size = (
    SELECT coalesce(min(size), 1) FROM sizes
    WHERE smaller_sets + sets >= 0.75 * (SELECT sum(sets) FROM sizes)
);

-- Long sets are verified on exact bitmaps of the most frequent tokens, short ones token by token.
SET VARIABLE long_sets = getvariable('typical_size') > 40 AND NOT getvariable('weighted');
