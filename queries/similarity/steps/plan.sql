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
