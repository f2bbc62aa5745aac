-- Matching sets, expanded to their records. A record is its row number, negative in a right table.
-- Variables: two_sided.
-- Reads:  matches(larger, smaller, larger_side, left_size, right_size, shared), split anyhow
--         sets(set_id, records), whole
-- Makes:  pairs(left_row, right_row, similarity)
CREATE OR REPLACE VIEW pairs AS
WITH by_larger AS (
    SELECT
        unnest(a.records) AS of_larger, b.records AS smaller_records,
        larger = smaller AS one_set, larger_side,
        similarity(shared, left_size, right_size) AS similarity
    FROM matches
    JOIN sets AS a ON a.set_id = larger
    JOIN sets AS b ON b.set_id = smaller
    WHERE record_pairs > 0
),
by_both AS (
    SELECT unnest(smaller_records) AS of_smaller, of_larger, one_set, larger_side, similarity
    FROM by_larger
)
SELECT
    if(getvariable('two_sided'),
       of_left(larger_side, of_larger, of_smaller), least(of_larger, of_smaller)) AS left_row,
    if(getvariable('two_sided'),
       abs(of_left(larger_side, of_smaller, of_larger)), greatest(of_larger, of_smaller)) AS right_row,
    similarity
FROM by_both
WHERE if(one_set, of_larger < of_smaller, of_larger <> of_smaller);
