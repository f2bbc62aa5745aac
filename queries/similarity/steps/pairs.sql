-- Reads:  matches(larger, smaller, larger_side, left_size, right_size, shared, record_pairs), split by larger
--         sets(set_id, records), split by set_id
-- Makes:  half_pairs(of_larger, smaller, one_set, larger_side, similarity)
CREATE OR REPLACE VIEW half_pairs AS
SELECT
    unnest(records) AS of_larger, smaller, larger = smaller AS one_set, larger_side,
    similarity(shared, left_size, right_size) AS similarity
FROM matches JOIN sets ON set_id = larger
WHERE record_pairs > 0;

-- Matching sets, expanded to their records. A record is its row number, negative in a right table.
-- Variables: two_sided.
-- Reads:  half_pairs(of_larger, smaller, one_set, larger_side, similarity), split by smaller
--         sets(set_id, records), split by set_id
-- Makes:  pairs(left_row, right_row, similarity)
CREATE OR REPLACE VIEW pairs AS
SELECT
    if(getvariable('two_sided'),
       of_left(larger_side, of_larger, of_smaller), least(of_larger, of_smaller)) AS left_row,
    if(getvariable('two_sided'),
       abs(of_left(larger_side, of_smaller, of_larger)), greatest(of_larger, of_smaller)) AS right_row,
    similarity
FROM (
    SELECT unnest(records) AS of_smaller, of_larger, one_set, larger_side, similarity
    FROM half_pairs JOIN sets ON set_id = smaller
)
WHERE if(one_set, of_larger < of_smaller, of_larger <> of_smaller);
