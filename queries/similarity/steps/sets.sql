-- The sets of one size are numbered in slices, so that no task has them all.
-- Reads:  sets_to_join(side, size, tokens, records), split anyhow
-- Makes:  sliced_sets(side, size, tokens, records, slice)
CREATE OR REPLACE VIEW sliced_sets AS
SELECT *, (records[1] & 15)::TINYINT AS slice FROM sets_to_join;

-- Reads:  sliced_sets(side, size, slice), split anyhow
-- Makes:  slice_counts(size, side, slice, n), with a row per partition for each slice
CREATE OR REPLACE VIEW slice_counts AS
SELECT size, side, slice, count(*) AS n FROM sliced_sets GROUP BY size, side, slice;

-- Reads:  slice_counts(size, side, slice, n), whole
-- Makes:  slices(size, side, slice, sets, earlier_sets)
CREATE OR REPLACE TABLE slices AS
SELECT *, (sum(sets) OVER (ORDER BY size, side, slice) - sets)::INTEGER AS earlier_sets
FROM (SELECT size, side, slice, sum(n)::BIGINT AS sets FROM slice_counts GROUP BY ALL);

-- Reads:  slices(size, side, sets, earlier_sets), whole
-- Makes:  sizes(size, side, sets, smaller_sets)
CREATE OR REPLACE TABLE sizes AS
SELECT size, side, sum(sets)::BIGINT AS sets, min(earlier_sets) AS smaller_sets
FROM slices
GROUP BY size, side;

-- Sets are numbered from 0 in order of size, so that a lower number also means "not larger".
-- Reads:  sliced_sets(side, size, tokens, records, slice), split by size, slice
--         slices(size, side, slice, earlier_sets), whole
-- Makes:  sets(set_id, side, size, tokens, records, copies)
CREATE OR REPLACE TABLE sets AS
SELECT
    (earlier_sets + place - 1)::INTEGER AS set_id,
    side, size, tokens, records, len(records)::INTEGER AS copies
FROM (SELECT *, row_number() OVER (PARTITION BY size, side, slice) AS place FROM sliced_sets)
JOIN slices USING (size, side, slice);

-- The size that three in four sets stay within.
SET VARIABLE typical_size = (
    SELECT coalesce(min(size), 1) FROM sizes
    WHERE smaller_sets + sets >= 0.75 * (SELECT sum(sets) FROM sizes)
);

-- Long sets are verified on exact bitmaps of the most frequent tokens, short ones token by token.
SET VARIABLE long_sets = getvariable('typical_size') > 40 AND NOT getvariable('weighted');
