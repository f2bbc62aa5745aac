-- Two sets can match only if they have a signature in common. A signature is
--   * a prefix token;
--   * for a frequent token, that token and each later one in the prefix extended by one: sets that
--     share two tokens share two there. This breaks up the long lists. A set that one shared token
--     satisfies keeps the token alone too;
--   * or, if the planner chose `by_size`, the number of a batch of sets.
-- Every row probes. Those with `index_bits` are also found. The side is the signature's last bit.
-- Sorted, the lists of the join lie together in memory, which makes it twice as fast.
-- Variables: by_size, batch_sets, first_token, split_from.
-- Reads:  bitmapped_sets(set_id, side, size, tokens, bitmap, ...), split anyhow
--         size_windows(size, side, first_match), whole
-- Makes:  signatures(signature, set_id, bitmap, probe_bits, index_bits)
CREATE OR REPLACE TABLE signatures AS
WITH by_token AS NOT MATERIALIZED (
    SELECT
        unnest(tokens[:probe_length]) AS token,
        generate_subscripts(tokens[:probe_length], 1) AS place,
        *
    FROM bitmapped_sets
    WHERE NOT getvariable('by_size')
),
by_next_token AS (
    SELECT
        unnest(tokens[place + 1:]) AS next_token,
        if(place <= index_length, coalesce(tokens[index_length + 1], 2147483647), 0) AS last_indexed,
        *
    FROM by_token
    WHERE token >= getvariable('split_from')
),
by_batch AS (
    SELECT
        unnest(range(
            first_match // getvariable('batch_sets'), set_id // getvariable('batch_sets') + 1
        )) AS batch,
        *
    FROM bitmapped_sets JOIN size_windows USING (size, side)
    WHERE getvariable('by_size')
),
keyed AS (
    SELECT
        token::BIGINT AS key,
        place <= index_length AND (token < getvariable('split_from') OR len(tokens) = index_length)
            AS indexed,
        COLUMNS('set_id|side|bit')
    FROM by_token
    WHERE token >= getvariable('first_token')
        AND (token < getvariable('split_from') OR len(tokens) = probe_length)
    UNION ALL
    SELECT (token::BIGINT << 31) | next_token, next_token <= last_indexed, COLUMNS('set_id|side|bit')
    FROM by_next_token
    UNION ALL
    SELECT batch, batch = set_id // getvariable('batch_sets'), COLUMNS('set_id|side|bit')
    FROM by_batch
)
SELECT
    (key << 1) | side AS signature,
    set_id, bitmap, probe_bits, if(indexed, index_bits, NULL) AS index_bits
FROM keyed
ORDER BY signature;

DROP TABLE bitmapped_sets;

-- Reads:  signatures(signature, set_id, bitmap, probe_bits), split anyhow
-- Makes:  probes(signature, set_id, bitmap, probe_bits)
CREATE OR REPLACE VIEW probes AS
SELECT
    if(getvariable('two_sided'), xor(signature, 1), signature) AS signature,
    set_id, bitmap, probe_bits
FROM signatures;

-- Reads:  signatures(signature, set_id, bitmap, index_bits), split anyhow
-- Makes:  postings(signature, set_id, bitmap, index_bits)
CREATE OR REPLACE VIEW postings AS
SELECT signature, set_id, bitmap, index_bits FROM signatures WHERE index_bits IS NOT NULL;

-- Reads:  probes(signature, set_id, bitmap, probe_bits), split by signature
--         postings(signature, set_id, bitmap, index_bits), split by signature
-- Makes:  meetings(larger, smaller), once for each signature that a pair has in common
CREATE OR REPLACE VIEW meetings AS
SELECT a.set_id AS larger, b.set_id AS smaller
FROM probes AS a JOIN postings AS b USING (signature)
WHERE b.set_id < a.set_id AND common_bits(a.bitmap, b.bitmap) >= a.probe_bits + b.index_bits;
