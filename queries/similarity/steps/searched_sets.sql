-- A few sets against many stored ones: one scan picks the stored sets that pass the prefix and
-- bitmap filters with any of the few, and only those go on to the join.
-- Reads:  distinct_sets(side, size, tokens), split anyhow
-- Makes:  search_tokens(token, size, bitmap, spare)
CREATE OR REPLACE TABLE search_tokens AS
SELECT
    unnest(tokens[:greatest(0, prefix_length(tokens, least_shared(size, side)))]) AS token,
    size, bitmap, (len(tokens) - bit_count(bitmap))::INTEGER AS spare
FROM (SELECT *, bitmap_word(tokens, 1, 1) AS bitmap FROM distinct_sets);

-- Reads:  stored_sets(stored_id, side, size, tokens, bitmap), split anyhow
--         search_tokens(token, size, bitmap, spare), whole
-- Makes:  found_ids(stored_id)
CREATE OR REPLACE TABLE found_ids AS
SELECT DISTINCT stored_id
FROM (
    SELECT
        unnest(tokens[:greatest(0, prefix_length(tokens, least_shared(size, side)))]) AS token,
        stored_id, side, size, bitmap
    FROM stored_sets
) AS stored
JOIN search_tokens AS sought USING (token)
WHERE pair_reaches(
    least(bit_count(stored.bitmap & sought.bitmap) + spare, stored.size),
    side, stored.size, sought.size
);

-- Reads:  distinct_sets(side, size, tokens, records), split anyhow
--         stored_sets(stored_id, side, size, tokens, records), split anyhow
--         found_ids(stored_id), whole
-- Makes:  found_sets(side, size, tokens, records)
CREATE OR REPLACE TABLE found_sets AS
FROM distinct_sets
UNION ALL
SELECT side, size, tokens, records FROM stored_sets SEMI JOIN found_ids USING (stored_id);

-- Reads:  found_sets(side, size, tokens, records), split anyhow
-- Makes:  sets_to_join(side, size, tokens, records)
CREATE OR REPLACE VIEW sets_to_join AS FROM found_sets;
