-- A few sets against many stored ones: one scan picks the stored sets that pass the prefix and
-- bitmap filters with any of the few, and only those go on to the join.
-- Reads:  sets_with_bits(side, size, tokens, low_bits, high_bits), split anyhow
-- Makes:  search_tokens(token, size, low_bits, high_bits, spare)
CREATE OR REPLACE TABLE search_tokens AS
SELECT
    unnest(tokens[:greatest(0, prefix_length(tokens, least_shared(size, side)))]) AS token,
    size, low_bits, high_bits,
    (len(tokens) - bit_count(low_bits) - bit_count(high_bits))::INTEGER AS spare
FROM sets_with_bits;

-- Reads:  stored_sets(stored_id, side, size, tokens, low_bits, high_bits), split anyhow
--         search_tokens(token, size, low_bits, high_bits, spare), whole
-- Makes:  found_ids(stored_id)
CREATE OR REPLACE TABLE found_ids AS
SELECT DISTINCT stored_id
FROM (
    SELECT
        unnest(tokens[:greatest(0, prefix_length(tokens, least_shared(size, side)))]) AS token,
        stored_id, side, size, low_bits, high_bits
    FROM stored_sets
) AS stored
JOIN search_tokens AS sought USING (token)
WHERE pair_reaches(
    least(
        stored.size,
        spare + bit_count(stored.low_bits & sought.low_bits)
            + bit_count(stored.high_bits & sought.high_bits)
    ),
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
