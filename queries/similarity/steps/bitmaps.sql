-- The bitmap filter (after Sandes et al. 2017). A set is OR-ed into a few words of 126 bits.
-- Two sets share no more tokens than their common bits, plus those tokens of one set that found
-- their bit already set.
-- Variables: bitmap_words, one of 1, 2, 3, 4 and 8; first_token.

-- Branches that are not taken must still name a word that exists.
CREATE OR REPLACE TEMP MACRO w(word) AS 'w' || least(word, getvariable('bitmap_words'));

CREATE OR REPLACE TEMP MACRO common_bits(a, b) AS
    CASE getvariable('bitmap_words')
        WHEN 1 THEN common_in(a, b, w(1))
        WHEN 2 THEN common_in(a, b, w(1)) + common_in(a, b, w(2))
        WHEN 3 THEN common_in(a, b, w(1)) + common_in(a, b, w(2)) + common_in(a, b, w(3))
        WHEN 4 THEN common_in(a, b, w(1)) + common_in(a, b, w(2)) + common_in(a, b, w(3))
            + common_in(a, b, w(4))
        ELSE common_in(a, b, w(1)) + common_in(a, b, w(2)) + common_in(a, b, w(3))
            + common_in(a, b, w(4)) + common_in(a, b, w(5)) + common_in(a, b, w(6))
            + common_in(a, b, w(7)) + common_in(a, b, w(8))
    END;

-- A pair can match only if its common bits reach the larger set's `probe_bits` plus the smaller
-- set's `index_bits`.
-- Reads:  prefixed_sets(set_id, side, size, tokens, probe_length, index_length), split anyhow
-- Makes:  bitmapped_sets(bitmap, probe_bits, index_bits, and the columns of prefixed_sets)
CREATE OR REPLACE TABLE bitmapped_sets AS
WITH all_words AS (
    SELECT
        *,
        bitmap_word(tokens, 1, getvariable('bitmap_words')) AS w1,
        bitmap_word(tokens, 2, getvariable('bitmap_words')) AS w2,
        bitmap_word(tokens, 3, getvariable('bitmap_words')) AS w3,
        bitmap_word(tokens, 4, getvariable('bitmap_words')) AS w4,
        bitmap_word(tokens, 5, 8) AS w5,
        bitmap_word(tokens, 6, 8) AS w6,
        bitmap_word(tokens, 7, 8) AS w7,
        bitmap_word(tokens, 8, 8) AS w8
    FROM prefixed_sets
    WHERE tokens[probe_length] >= getvariable('first_token')
),
chosen_words AS (
    SELECT
        set_id, side, size, tokens, probe_length, index_length,
        struct_pack(*COLUMNS('^w[1-' || getvariable('bitmap_words') || ']$')) AS bitmap
    FROM all_words
)
SELECT
    * REPLACE (tokens[:probe_length + 1] AS tokens),
    lowered(in_tokens(share_as_larger(size, side = 0), tokens))::FLOAT AS probe_bits,
    (lowered(in_tokens(share_as_smaller(size, side = 0), tokens))
        - len(tokens) + common_bits(bitmap, bitmap))::FLOAT AS index_bits
FROM chosen_words;
