-- What the next round of a top-k join starts from. A search finds its right sets anew.
-- Variables: searching.
-- Reads:  sets(set_id, side, size, tokens, records), split by set_id
--         best_offers(set_id), split by set_id
-- Makes:  distinct_sets(side, size, tokens, records)
CREATE OR REPLACE TABLE distinct_sets AS
SELECT side, size, tokens, records
FROM sets ANTI JOIN best_offers USING (set_id)
WHERE side = 0 OR NOT getvariable('searching');
