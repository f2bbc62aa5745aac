-- One round of a top-k join. A left set is settled once its matches at this round's threshold
-- hold enough records: no better match can then be missing. Ties go to the earlier right row.
-- Variables: top_k; wanted, which is one more where a record may meet itself; last_round.
-- Reads:  matches(larger, smaller, larger_side, left_size, right_size, shared), split anyhow
--         sets(set_id, side, records), whole
-- Makes:  offers(set_id, right_row, similarity)
CREATE OR REPLACE VIEW offers AS
SELECT
    of_left(larger_side, larger, smaller) AS set_id,
    unnest(first_rows) AS right_row,
    similarity(shared, left_size, right_size) AS similarity
FROM matches
JOIN (
    SELECT
        set_id,
        list_sort(list_transform(records, lambda r: abs(r)))[:getvariable('wanted')] AS first_rows
    FROM sets
    WHERE side = 1
) AS offering ON offering.set_id = of_left(larger_side, smaller, larger);

-- Reads:  offers(set_id, right_row, similarity), split by set_id
-- Makes:  best_offers(set_id, best)
CREATE OR REPLACE TABLE best_offers AS
SELECT set_id, min({loss: -similarity, right_row: right_row}, getvariable('wanted')) AS best
FROM offers
GROUP BY set_id
HAVING len(best) = getvariable('wanted') OR getvariable('last_round');

-- Reads:  sets(set_id, records), split by set_id
--         best_offers(set_id, best), split by set_id
-- Makes:  settled_pairs(left_row, right_row, similarity)
CREATE OR REPLACE VIEW settled_pairs AS
SELECT left_row, offer.right_row, -offer.loss AS similarity
FROM (
    SELECT
        left_row,
        unnest(list_filter(
            best, lambda offer: getvariable('two_tables') OR offer.right_row <> left_row
        )[:getvariable('top_k')]) AS offer
    FROM (SELECT unnest(records) AS left_row, best FROM sets JOIN best_offers USING (set_id))
);
