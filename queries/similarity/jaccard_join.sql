-- All pairs of rows of one table whose Jaccard similarity is at least a threshold, exactly.
--
--     duckdb -cmd "SET VARIABLE input='sets.parquet'; SET VARIABLE threshold=0.8" \
--         -f queries/similarity/jaccard_join.sql
--
-- Variables: input, a Parquet or CSV file, or a .txt file with a record a line; threshold.
-- Optional: on_column; id_column; qgram, such as 3; keep_case; fold_accents; separator.
-- Gives: left_id, right_id, similarity. Without an id column, an id is a row number from 1.
--
-- `make jobs` assembles this file from the parts that jobs.toml lists. Edit those.

SET SESSION TimeZone = 'UTC';
ATTACH ':memory:' AS work;
USE work;

-- The query that reads a CSV or Parquet file, or the table with a plain name. CSV is read as text,
-- strictly, since DuckDB's guesses can skip rows and change values. Unless the variable `separator`
-- is set, the separator is the header's first comma, semicolon, tab or bar outside quotes.
CREATE MACRO quoted(text) AS '''' || replace(text, '''', '''''') || '''';
CREATE MACRO is_csv(path) AS regexp_matches(path, '(?i)\.[ct]sv(\.gz|\.zst)?$');
CREATE MACRO lines_of(path) AS format(
    $$FROM read_csv({}, columns = {{line: 'VARCHAR'}}, auto_detect = false, header = false,
        delim = chr(0), quote = '', escape = '', hive_partitioning = false)$$,
    quoted(path));
CREATE MACRO separator_of(path) AS coalesce(
    getvariable('separator'),
    if(path ILIKE '%.tsv%', chr(9), NULL),
    (
        SELECT nullif(regexp_extract(line, '^(?:"[^"]*"|[^",;\t|])*([,;\t|])', 1), '')
        FROM query(if(is_csv(path), lines_of(path), 'SELECT '''' AS line'))
        LIMIT 1
    ),
    ',');
CREATE MACRO scan_of(path) AS CASE
    WHEN is_csv(path) THEN format(
        $$FROM read_csv({}, delim = {}, quote = '"', escape = '"', comment = '', skip = 0,
            header = true, all_varchar = true, hive_partitioning = false)
        WHERE strlen(coalesce(*COLUMNS(*))) > 0$$,
        quoted(path), quoted(separator_of(path)))
    WHEN regexp_matches(path, '[./*]') THEN format(
        'FROM read_parquet({}, union_by_name = true, hive_partitioning = false)', quoted(path))
    ELSE format('FROM query_table({})', quoted(path))
END;

-- Ways to cut a text into tokens.
-- A macro computes its argument anew at each use, so give it a column, not an expression.
-- Variables: keep_case, fold_accents.

-- NFC, with ligatures, full-width letters and typographic quotes and dashes as they are typed, and
-- without soft hyphens and zero-width spaces.
SET VARIABLE typeset = (
    SELECT {
        fancy: string_agg(chr(c::INT + 65248), '' ORDER BY c) || '‘’“”‐‑–—' || chr(173) || chr(8203),
        plain: string_agg(chr(c::INT), '' ORDER BY c) || $$''""----$$
    }
    FROM range(33, 127) AS ascii (c)
);
CREATE OR REPLACE TEMP MACRO composed(txt) AS
    nfc_normalize(if(NOT regexp_matches(txt, '[ﬀ-ﬄ！-～‘’“”‐‑–—\x{AD}\x{200B}]'), txt, translate(
        replace(replace(replace(replace(replace(
            txt, 'ﬀ', 'ff'), 'ﬁ', 'fi'), 'ﬂ', 'fl'), 'ﬃ', 'ffi'), 'ﬄ', 'ffl'),
        getvariable('typeset').fancy, getvariable('typeset').plain
    )));

CREATE OR REPLACE TEMP MACRO case_folded(txt) AS
    if(getvariable('keep_case'), txt,
       replace(replace(replace(replace(lower(txt), 'ß', 'ss'), 'ς', 'σ'), 'ſ', 's'), 'µ', 'μ'));

-- A stroke is no combining mark, so `strip_accents` leaves it.
CREATE OR REPLACE TEMP MACRO accents_folded(txt) AS
    if(getvariable('fold_accents'), translate(strip_accents(txt), 'øØłŁđĐħĦı', 'oOlLdDhHi'), txt);

-- ASCII text, which has a byte a character, needs only its letter case folded. Letters below the
-- combining marks are composed already.
CREATE OR REPLACE TEMP MACRO normalised(txt) AS
    if(strlen(txt) = length(txt),
       if(getvariable('keep_case'), txt, lower(txt)),
       accents_folded(case_folded(
           if(regexp_matches(txt, '[\x{AD}\x{300}-\x{10FFFF}]'), composed(txt), txt)
       )));

CREATE OR REPLACE TEMP MACRO pieces(txt, separator) AS
    list_filter(string_split(txt, separator), lambda piece: piece <> '');

-- Runs of letters, digits and marks. Chinese and Japanese set no spaces, so there, as in Unicode's
-- word boundaries, each ideograph or hiragana is a word.
CREATE OR REPLACE TEMP MACRO words(txt) AS
    pieces(regexp_replace(
        if(strlen(txt) = length(txt), txt, regexp_replace(txt, '[\p{Han}\p{Hiragana}]', ' \0 ', 'g')),
        '[^\pL\pN\pM\p{Han}\p{Hiragana} ]+', ' ', 'g'
    ), ' ');

CREATE OR REPLACE TEMP MACRO whitespace(txt) AS
    pieces(regexp_replace(txt, '[\t-\r\x{85}]|[^\PZ ]', ' ', 'g'), ' ');

CREATE OR REPLACE TEMP MACRO split_at(txt, separator) AS
    list_filter(
        list_transform(string_split(txt, separator), lambda piece: trim(piece)),
        lambda piece: piece <> ''
    );

CREATE OR REPLACE TEMP MACRO single_spaced(txt) AS
    trim(regexp_replace(txt, '[\s\pZ]{2,}|[^\S ]|[^\PZ ]', ' ', 'g'));

-- Every run of n characters; a shorter text is one token. `substr` counts from the start each
-- time, so a long text is cut by n passes instead.
CREATE OR REPLACE TEMP MACRO qgrams(txt, n) AS
    CASE
        WHEN txt = '' THEN []
        WHEN length(txt) <= n THEN [txt]
        WHEN length(txt) <= 300
            THEN list_transform(range(1, length(txt) - n + 2), lambda i: substr(txt, i, n))
        ELSE flatten(list_transform(
            range(1, n + 1), lambda i: regexp_extract_all(substr(txt, i), '.{' || n || '}')
        ))
    END;

-- Tokens of different blocks differ, which makes the block a part of every join key.
-- The block is in hexadecimal.
CREATE OR REPLACE TEMP MACRO within_block(token_list, block) AS
    if(block IS NULL, [], list_transform(token_list, lambda token: block || ':' || token));

-- The job's variables, checked.
SET VARIABLE input = coalesce(
    getvariable('input'), error('Name the input: -cmd "SET VARIABLE input = ''sets.parquet''"')
);
SET VARIABLE q = 1000000000::BIGINT;
SET VARIABLE p = if(
    getvariable('threshold')::DOUBLE BETWEEN 1e-9 AND 1,
    (getvariable('threshold')::DECIMAL(10, 9) * getvariable('q'))::BIGINT,
    error('SET VARIABLE threshold to a number above 0 and at most 1, such as 0.8')
);
SET VARIABLE two_tables = false;
SET VARIABLE two_sided = false;
SET VARIABLE least_uses = 2;
SET VARIABLE keep_case = coalesce(getvariable('keep_case'), false);
SET VARIABLE fold_accents = coalesce(getvariable('fold_accents'), false);

SET VARIABLE input_file = if(
    regexp_matches(getvariable('input'), '(?i)\.(txt|dat)(\.gz)?$'),
    lines_of(getvariable('input')),
    scan_of(getvariable('input'))
);
CREATE OR REPLACE VIEW input_table AS FROM query(getvariable('input_file'));

CREATE OR REPLACE TABLE input_columns AS
SELECT column_name AS name, column_type LIKE '%]' AS is_list FROM (DESCRIBE input_table);

-- Unless they are named: a column `id`, and the only list column or else the only other column.
SET VARIABLE id_column = coalesce(
    getvariable('id_column'), (SELECT name FROM input_columns WHERE lower(name) = 'id')
);
SET VARIABLE on_column = coalesce(getvariable('on_column'), (
    SELECT if(count(*) = 1, any_value(name), NULL)
    FROM input_columns
    WHERE name IS DISTINCT FROM getvariable('id_column')
        AND is_list = (SELECT bool_or(is_list) FROM input_columns)
));
SET VARIABLE on_column =
    coalesce(getvariable('on_column'), error('SET VARIABLE on_column to the column to compare'));

CREATE OR REPLACE TABLE input_rows AS
SELECT
    row_number() OVER () AS record,
    COLUMNS([coalesce(getvariable('id_column'), getvariable('on_column'))]) AS id,
    COLUMNS([getvariable('on_column')]) AS compared
FROM input_table;

CREATE OR REPLACE VIEW ids AS
FROM query('SELECT record, ' || if(getvariable('id_column') IS NULL, 'record', 'id') || ' AS id FROM input_rows');

SET VARIABLE ids_are_unique = (
    SELECT if(count(DISTINCT id) = count(*), true, error('An id is repeated or empty')) FROM ids
);

-- A list is taken as it is. Text is cut into words, or into q-grams if `qgram` is set.
CREATE OR REPLACE TABLE records AS
SELECT
    0::TINYINT AS side, record,
    CASE
        WHEN typeof(compared) LIKE '%]'
            THEN list_filter(compared::VARCHAR[], lambda token: token IS NOT NULL)
        WHEN getvariable('qgram') IS NULL THEN words(plain)
        ELSE qgrams(spaced, getvariable('qgram')::INTEGER)
    END AS tokens
FROM (
    SELECT *, single_spaced(plain) AS spaced
    FROM (SELECT *, normalised(compared::VARCHAR) AS plain FROM input_rows)
);

-- Every token counts as one.
SET VARIABLE weighted = false;
SET VARIABLE usual_weight = 1;
CREATE OR REPLACE TEMP MACRO weight_of(ranks) AS len(ranks)::INTEGER;

-- The leading tokens that a match cannot all miss, if it must share `need`.
CREATE OR REPLACE TEMP MACRO prefix_length(ranks, need) AS (len(ranks) - need + 1)::INTEGER;

-- A set's part of the bound on the number of shared tokens.
CREATE OR REPLACE TEMP MACRO in_tokens(share, ranks) AS share;

-- Reads:  records(side, record, tokens), split anyhow
-- Makes:  token_counts(token, uses, right_uses), with a row per partition for each token
CREATE OR REPLACE VIEW token_counts AS
SELECT token, count(*) AS uses, if(getvariable('two_tables'), sum(side), 0)::BIGINT AS right_uses
FROM (SELECT side, unnest(tokens) AS token FROM records)
GROUP BY token;

-- A token that is used once is shared by no pair. It is private: it gets no rank, and counts only
-- towards the size of its set.
-- Variables: least_uses, 2 unless every token must keep a rank.
-- Reads:  token_counts(token, uses, right_uses), split by token
-- Makes:  token_totals(token, total, pairs_across)
CREATE OR REPLACE VIEW token_totals AS
SELECT
    token, sum(uses)::BIGINT AS total,
    (sum(uses) - sum(right_uses))::DOUBLE * sum(right_uses) AS pairs_across
FROM token_counts
GROUP BY token
HAVING total >= getvariable('least_uses');

-- One order for all tokens, rarest first; with two tables, by the pairs that a token makes.
-- Reads:  token_totals(token, total, pairs_across), whole
-- Makes:  vocabulary(token, token_rank)
CREATE OR REPLACE TABLE vocabulary AS
SELECT token, row_number() OVER (ORDER BY pairs_across, total, token)::INTEGER AS token_rank
FROM token_totals;

-- Each record as a set: its distinct ranks in order, and its size with the private tokens.
-- Reads:  records(side, record, tokens), split anyhow
--         vocabulary(token, token_rank), whole
-- Makes:  ranked_records(side, record, size, tokens)
CREATE OR REPLACE VIEW ranked_records AS
WITH lookup AS (  -- DuckDB takes this for one row, and so hashes it rather than all the tokens
    SELECT unnest(list(token)) AS token, unnest(list(token_rank)) AS token_rank FROM vocabulary
),
ranked AS (
    SELECT
        record,
        any_value(side) AS side,
        any_value(written) AS written,
        list_sort(list(token_rank)) AS ranks
    FROM (SELECT side, record, len(tokens) AS written, unnest(tokens) AS token FROM records)
    JOIN lookup USING (token)
    GROUP BY record
),
without_repeats AS (
    SELECT *, list_filter(ranks, lambda token, i: i = 1 OR token <> ranks[i - 1]) AS tokens
    FROM ranked
)
SELECT side, record, (written - len(ranks))::INTEGER + weight_of(tokens) AS size, tokens
FROM without_repeats;

-- Records that differ at most in their private tokens match alike, and are joined once.
-- Reads:  ranked_records(side, record, size, tokens), split by size, tokens
-- Makes:  distinct_sets(side, size, tokens, records)
CREATE OR REPLACE TABLE distinct_sets AS
SELECT side, size, tokens, list(record) AS records
FROM ranked_records
GROUP BY side, size, tokens;

-- Reads:  distinct_sets(side, size, tokens, records), split anyhow
-- Makes:  sets_to_join(side, size, tokens, records)
CREATE OR REPLACE VIEW sets_to_join AS FROM distinct_sets;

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

-- Jaccard similarity: the shared tokens over all tokens of the two sets.
-- Variables: p / q, the threshold t as an exact fraction.
CREATE OR REPLACE TEMP MACRO numerator(shared, l, r) AS shared::BIGINT;
CREATE OR REPLACE TEMP MACRO denominator(shared, l, r) AS l::BIGINT + r - shared;
CREATE OR REPLACE TEMP MACRO similarity(shared, l, r) AS shared / denominator(shared, l, r);

-- A match shares t / (1 + t) of the sum of the sizes.
CREATE OR REPLACE TEMP MACRO share_as_larger(n, is_left) AS
    n * (getvariable('p') / (getvariable('p') + getvariable('q')));
CREATE OR REPLACE TEMP MACRO share_as_smaller(n, is_left) AS share_as_larger(n, is_left);

-- What follows from any measure. The test for a match is in integers. The filters rest on
--     shared tokens >= share_as_larger(one size) + share_as_smaller(the other size),
-- which is linear and in floats, so each is rounded towards keeping a pair.
-- Variables: p, q; two_sided, whether sets of side 0 (left) pair with sets of side 1 (right).
CREATE OR REPLACE TEMP MACRO reaches(shared, l, r) AS
    numerator(shared, l, r) * getvariable('q') >= getvariable('p') * denominator(shared, l, r);

CREATE OR REPLACE TEMP MACRO lowered(bound) AS bound - abs(bound) * 1e-6 - 1e-3;

-- The fewest tokens that a set shares with a match that is no smaller than itself.
CREATE OR REPLACE TEMP MACRO least_shared_as_smaller(n, s) AS
    greatest(1, ceil(lowered(share_as_smaller(n, s = 0) + share_as_larger(n, s <> 0))))::BIGINT;

-- The fewest that it shares with any match, which is also the size of its smallest match.
CREATE OR REPLACE TEMP MACRO least_shared(n, s) AS
    greatest(1, ceil(lowered(
        share_as_larger(n, s = 0) / (1 + 1e-12 - share_as_smaller(1, s <> 0))
    )))::BIGINT;

-- The fewest that a pair of these sizes shares, if it matches.
CREATE OR REPLACE TEMP MACRO needed(larger_side, larger_size, smaller_size) AS
    greatest(1, ceil(lowered(
        share_as_larger(larger_size, larger_side = 0)
            + share_as_smaller(smaller_size, larger_side <> 0)
    )))::INTEGER;

-- The side on which a set finds its matches.
CREATE OR REPLACE TEMP MACRO other_side(s) AS if(getvariable('two_sided'), 1 - s, s);

-- Pairs are found as (larger, smaller); in a two-sided join the larger may be the right one.
CREATE OR REPLACE TEMP MACRO of_left(larger_side, of_larger, of_smaller) AS
    if(getvariable('two_sided') AND larger_side = 1, of_smaller, of_larger);

CREATE OR REPLACE TEMP MACRO pair_reaches(shared, larger_side, larger_size, smaller_size) AS
    reaches(
        shared,
        of_left(larger_side, larger_size, smaller_size),
        of_left(larger_side, smaller_size, larger_size)
    );

-- One of the `words` words, of 126 bits each, into which a set is OR-ed.
CREATE OR REPLACE TEMP MACRO bitmap_word(ranks, word, words) AS
    coalesce(list_bit_or(list_transform(
        if(words = 1, ranks, list_filter(ranks, lambda r: r % words = word - 1)),
        lambda r: 1::HUGEINT << (r // words % 126)
    )), 0);

-- Bits are summed as floats, which is exact here and spares the check for overflow.
CREATE OR REPLACE TEMP MACRO common_in(a, b, word) AS bit_count(a[word] & b[word])::FLOAT;

-- Searching one list for each token of the other is quadratic, but far quicker on short lists.
CREATE OR REPLACE TEMP MACRO shared_tokens(a, b) AS
    if(len(b) <= 200,
       weight_of(list_filter(b, lambda token: list_contains(a, token))),
       weight_of(list_intersect(a, b)));

-- Tokens are in one order, so two sets that share k tokens share one among the first
-- size - k + 1 of each (Chaudhuri et al. 2006). A set looks for smaller matches with its probe
-- prefix, and is found by larger ones through its shorter index prefix (Xiao et al. 2008).
-- Reads:  sets(set_id, side, size, tokens), split anyhow
-- Makes:  prefixed_sets(set_id, side, size, tokens, probe_length, index_length)
CREATE OR REPLACE VIEW prefixed_sets AS
SELECT
    set_id, side, size, tokens,
    prefix_length(tokens, least_shared(size, side)) AS probe_length,
    prefix_length(tokens, least_shared_as_smaller(size, side)) AS index_length
FROM sets
WHERE probe_length > 0;

-- Reads:  prefixed_sets(set_id, side, size, tokens, probe_length, index_length), split anyhow
-- Makes:  prefix_tokens(token, place, and the columns of prefixed_sets)
CREATE OR REPLACE VIEW prefix_tokens AS
SELECT
    unnest(tokens[:probe_length]) AS token,
    generate_subscripts(tokens[:probe_length], 1) AS place,
    *
FROM prefixed_sets;

-- The planner. It counts the rows that each way to find candidates would sort and join, and sets
-- the variables that steer the later steps. Costs are in joined rows with a one-word bitmap.

-- The share of a typical set that a match needs.
SET VARIABLE typical_need =
    least_shared_as_smaller(getvariable('typical_size'), 0) / getvariable('typical_size');

-- A bitmap tells sets apart only while it is sparse; the lower the need, the sparser it must be.
SET VARIABLE bitmap_words = [1, 2, 3, 4, 4, 8][least(6, greatest(1, round(
    getvariable('typical_size') / getvariable('usual_weight')
        * greatest(0.6, 8 * (1 - getvariable('typical_need'))) / 126
)))::INTEGER];

-- What each prefix token would cost as a signature, whole or split by the next token.
-- Reads:  prefix_tokens(token, place, side, probe_length, index_length), split anyhow
-- Makes:  prefix_counts(token, probes, postings, right_probes, right_postings, split_rows)
CREATE OR REPLACE TABLE prefix_counts AS
SELECT
    token,
    count(*) AS probes,
    count_if(place <= index_length) AS postings,
    if(getvariable('two_sided'), count_if(side = 1), 0) AS right_probes,
    if(getvariable('two_sided'), count_if(side = 1 AND place <= index_length), 0) AS right_postings,
    sum(probe_length + 1 - place) AS split_rows
FROM prefix_tokens
GROUP BY token;

-- Sorting a signature costs as much as joining 50 rows, and a split leaves about a quarter of a
-- token's joined rows. With weights nothing is split, as a second shared token may lie anywhere.
-- Reads:  prefix_counts(token, probes, postings, right_probes, right_postings, split_rows), split by token
-- Makes:  token_costs(token, joined, whole, split), for the tokens that join anything
CREATE OR REPLACE VIEW token_costs AS
SELECT
    token,
    if(
        getvariable('two_sided'),
        (probes - right_probes) * right_postings + right_probes * (postings - right_postings),
        probes * postings - postings
    ) AS joined,
    50 * probes + joined AS whole,
    if(getvariable('weighted'), whole, 50 * split_rows + joined / 4) AS split
FROM (SELECT token, sum(COLUMNS(* EXCLUDE (token))::DOUBLE) FROM prefix_counts GROUP BY token)
    AS totals (token, probes, postings, right_probes, right_postings, split_rows)
WHERE joined > 0;

-- Tokens from `split_from` on are split.
-- Reads:  token_costs(token, whole, split), whole
-- Makes:  prefix_plan(split_from, split_tokens, first_token, cost)
CREATE OR REPLACE TABLE prefix_plan AS
WITH savings AS (
    SELECT *, sum(whole - split) OVER from_here AS saving, count(*) OVER from_here AS tokens
    FROM token_costs
    WINDOW from_here AS (ORDER BY token DESC)
)
SELECT
    coalesce(arg_max(token, saving) FILTER (saving > 0), 1::BIGINT << 62) AS split_from,
    coalesce(arg_max(tokens, saving) FILTER (saving > 0), 0) AS split_tokens,
    coalesce(min(token), 1::BIGINT << 62) AS first_token,
    coalesce(sum(whole) - greatest(max(saving), 0), 0) AS cost
FROM savings;

SET VARIABLE split_from = (SELECT split_from FROM prefix_plan);
SET VARIABLE first_token = (SELECT first_token FROM prefix_plan);

-- When prefixes are full of common tokens, it is cheaper to compare the bitmaps of all sets whose
-- sizes fit. They meet in batches of consecutive sets.
SET VARIABLE batch_sets = 128;

-- Reads:  sizes(size, side, sets, smaller_sets), whole
-- Makes:  size_windows(size, side, sets, smaller_sets, first_match)
CREATE OR REPLACE TABLE size_windows AS
SELECT own.*, fitting.smaller_sets AS first_match
FROM (SELECT *, least_shared(size, side) AS least_size FROM sizes) AS own
ASOF JOIN (SELECT size, min(smaller_sets) AS smaller_sets FROM sizes GROUP BY size) AS fitting
    ON own.least_size <= fitting.size;

SET VARIABLE by_size = (
    SELECT coalesce(sum(
        sets * (smaller_sets + sets / 2 - first_match + getvariable('batch_sets'))
    ), 0) * (1 + 50 / getvariable('batch_sets')) * if(getvariable('two_sided'), 0.5, 1)
    FROM size_windows
    WHERE first_match <= smaller_sets  -- other sets are too small to match
) < (SELECT cost FROM prefix_plan);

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

-- Each pair once. Batches meet once to begin with.
-- Variables: by_size.
-- Reads:  meetings(larger, smaller), split by larger, smaller
-- Makes:  candidates(larger, smaller)
CREATE OR REPLACE TABLE candidates AS
SELECT (pair >> 32)::INTEGER AS larger, (pair & 2147483647)::INTEGER AS smaller
FROM (SELECT DISTINCT (larger::BIGINT << 32) | smaller AS pair FROM meetings)
WHERE NOT getvariable('by_size')
UNION ALL
SELECT larger, smaller FROM meetings WHERE getvariable('by_size');

-- Reads:  candidates(larger, smaller), split by larger
--         sets(set_id, side, size, tokens, copies), split by set_id
-- Makes:  with_larger(larger, smaller, side, size, tokens, copies)
CREATE OR REPLACE VIEW with_larger AS
SELECT larger, smaller, side, size, tokens, copies FROM candidates JOIN sets ON set_id = larger;

-- Short sets are compared token by token. The `unnest` keeps DuckDB from testing inside the join,
-- where it would copy both lists a second time.
-- Reads:  with_larger(larger, smaller, side, size, tokens, copies), split by smaller
--         sets(set_id, size, tokens, copies), split by set_id
-- Makes:  short_overlaps(larger, smaller, larger_side, larger_size, smaller_size, shared, record_pairs)
CREATE OR REPLACE VIEW short_overlaps AS
SELECT
    larger, smaller, a.side AS larger_side, a.size AS larger_size, b.size AS smaller_size,
    unnest([shared_tokens(a.tokens, b.tokens)]) AS shared,
    a.copies::BIGINT * b.copies AS record_pairs
FROM with_larger AS a JOIN sets AS b ON b.set_id = smaller;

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

-- Variables: long_sets.
-- Reads:  short_overlaps, split anyhow
--         long_overlaps, split anyhow
-- Makes:  pair_overlaps(larger, smaller, larger_side, larger_size, smaller_size, shared, record_pairs)
CREATE OR REPLACE VIEW pair_overlaps AS
FROM short_overlaps WHERE NOT getvariable('long_sets')
UNION ALL
FROM long_overlaps WHERE getvariable('long_sets');

-- The matching sets, and how many pairs of records each match stands for. In one table, the
-- records of one set may also match each other. If that table was mirrored, the set has already
-- met its own image, and a negative count takes out the pairs of a record with itself.
-- Variables: two_tables, two_sided.
-- Reads:  pair_overlaps, split anyhow
--         sets(set_id, side, size, tokens, copies), split anyhow
-- Makes:  matches(larger, smaller, larger_side, left_size, right_size, shared, record_pairs)
CREATE OR REPLACE VIEW matches AS
SELECT
    larger, smaller, larger_side,
    of_left(larger_side, larger_size, smaller_size) AS left_size,
    of_left(larger_side, smaller_size, larger_size) AS right_size,
    shared, record_pairs
FROM pair_overlaps
WHERE shared > 0 AND reaches(shared, left_size, right_size)
UNION ALL
SELECT
    set_id, set_id, side, size, size, weight_of(tokens),
    if(getvariable('two_sided'), -copies, copies::BIGINT * (copies - 1) // 2) AS record_pairs
FROM sets
WHERE NOT getvariable('two_tables') AND side = 0 AND record_pairs <> 0
    AND reaches(weight_of(tokens), size, size);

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

SELECT a.id AS left_id, b.id AS right_id, similarity
FROM pairs
JOIN ids AS a ON a.record = left_row
JOIN ids AS b ON b.record = right_row;
