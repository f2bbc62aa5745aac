-- A long set is held as 20 words: 16 with a bit for each of the 2,016 most frequent tokens, and 4
-- into which the rare ones are hashed. Plain columns let DuckDB look sets up without copying them.
-- Variables: long_sets.
SET VARIABLE last_rare = (SELECT max(tokens[-1]) FROM sets) - 16 * 126;

-- Reads:  sets(set_id, side, size, tokens, copies), split anyhow
-- Makes:  set_words(set_id, side, size, copies, "0" to "19", rare_spare)
CREATE OR REPLACE TABLE set_words AS
WITH places AS (
    SELECT
        set_id,
        if(token > getvariable('last_rare'),
           token - getvariable('last_rare') - 1, 16 * 126 + token % (4 * 126)) AS place
    FROM (SELECT set_id, unnest(tokens) AS token FROM sets)
),
words AS (
    SELECT set_id, place // 126 AS word, bit_or(1::HUGEINT << (place % 126)) AS bits, count(*) AS uses
    FROM places
    GROUP BY set_id, word
),
word_columns AS (
    PIVOT (SELECT *, sum(uses - bit_count(bits)) OVER (PARTITION BY set_id) AS spare FROM words)
    ON word IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19)
    USING bit_or(bits)
    GROUP BY set_id, spare
)
SELECT set_id, side, size, copies, coalesce(COLUMNS('^\d+$'), 0), spare::INTEGER AS rare_spare
FROM sets JOIN word_columns USING (set_id)
WHERE getvariable('long_sets');

-- Reads:  sets(set_id, tokens), split anyhow
-- Makes:  rare_tokens(set_id, tokens)
CREATE OR REPLACE TABLE rare_tokens AS
SELECT set_id, list_filter(tokens, lambda token: token <= getvariable('last_rare')) AS tokens
FROM sets
WHERE getvariable('long_sets');

-- Reads:  candidates(larger, smaller), split by larger
--         set_words, split by set_id
-- Makes:  with_larger_words(larger, smaller, and the columns of set_words)
CREATE OR REPLACE VIEW with_larger_words AS
SELECT * EXCLUDE (set_id) FROM candidates JOIN set_words ON set_id = larger;

-- Reads:  with_larger_words, split by smaller
--         set_words, split by set_id
-- Makes:  word_overlaps(larger, smaller, larger_side, larger_size, smaller_size, frequent, ...)
CREATE OR REPLACE VIEW word_overlaps AS
WITH compared AS (
    SELECT
        larger, smaller, a.side AS larger_side, a.size AS larger_size, b.size AS smaller_size,
        (common_in(a, b, '0') + common_in(a, b, '1') + common_in(a, b, '2')
            + common_in(a, b, '3') + common_in(a, b, '4') + common_in(a, b, '5')
            + common_in(a, b, '6') + common_in(a, b, '7') + common_in(a, b, '8')
            + common_in(a, b, '9') + common_in(a, b, '10') + common_in(a, b, '11')
            + common_in(a, b, '12') + common_in(a, b, '13') + common_in(a, b, '14')
            + common_in(a, b, '15'))::INTEGER AS frequent,
        (common_in(a, b, '16') + common_in(a, b, '17') + common_in(a, b, '18')
            + common_in(a, b, '19'))::INTEGER AS rare_bits,
        least(a.rare_spare, b.rare_spare) AS rare_spare,
        a.copies::BIGINT * b.copies AS record_pairs
    FROM with_larger_words AS a JOIN set_words AS b ON b.set_id = smaller
)
SELECT
    * EXCLUDE (rare_bits, rare_spare),
    rare_bits > 0
        AND pair_reaches(frequent + rare_bits + rare_spare, larger_side, larger_size, smaller_size)
        AS needs_lists
FROM compared;

-- The lists of rare tokens are read only for pairs that can match and have a rare bit in common.
-- Reads:  word_overlaps, split by larger
--         rare_tokens(set_id, tokens), split by set_id
-- Makes:  with_larger_list(tokens, and the columns of word_overlaps)
CREATE OR REPLACE VIEW with_larger_list AS
SELECT * EXCLUDE (set_id)
FROM word_overlaps LEFT JOIN rare_tokens ON set_id = if(needs_lists, larger, NULL);

-- Reads:  with_larger_list, split by smaller
--         rare_tokens(set_id, tokens), split by set_id
-- Makes:  long_overlaps(larger, smaller, larger_side, larger_size, smaller_size, shared, record_pairs)
CREATE OR REPLACE VIEW long_overlaps AS
SELECT
    larger, smaller, larger_side, larger_size, smaller_size,
    frequent + if(needs_lists, shared_tokens(a.tokens, b.tokens), 0) AS shared,
    record_pairs
FROM with_larger_list AS a LEFT JOIN rare_tokens AS b ON b.set_id = if(needs_lists, smaller, NULL);
