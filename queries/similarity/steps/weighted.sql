-- IDF weights, in fixed point: a token that d of the n records hold weighs
-- round(100 * ln(1 + n / d)). A set's size is the sum of its weights, or for cosine of their
-- squares. A rank holds its token's weight in its high bits, so the heaviest come first.
-- Variables: power, 1 or 2; blocked, whether tokens start with their block.
SET VARIABLE weighted = true;
CREATE OR REPLACE TEMP MACRO weight(r) AS
    (4095 - (r >> 32)) * if(getvariable('power') = 2, 4095 - (r >> 32), 1);
CREATE OR REPLACE TEMP MACRO weight_of(ranks) AS
    coalesce(list_sum(list_transform(ranks, lambda r: weight(r))), 0)::BIGINT;

-- The leading tokens that a match cannot all miss, if it must share `need`: those that remain when
-- tokens are taken off the end for as long as they weigh less.
CREATE OR REPLACE TEMP MACRO prefix_length(ranks, need) AS
    list_reduce(
        list_reverse(ranks),
        lambda so_far, r: {
            taken: so_far.taken + weight(r),
            places: so_far.places + (so_far.taken + weight(r) >= need)::INTEGER
        },
        {taken: 0::BIGINT, places: 0}
    ).places;

-- k shared tokens weigh at most k usual weights plus either set's excess over that weight, and so
-- at most that plus half of each excess.
CREATE OR REPLACE TEMP MACRO in_tokens(share, ranks) AS (
    share - 0.500001 * list_sum(
        list_transform(ranks, lambda r: greatest(0, weight(r) - getvariable('usual_weight')))
    )::DOUBLE
) / getvariable('usual_weight');

-- Reads:  records(tokens), split anyhow
-- Makes:  record_counts(records), with a row per partition
CREATE OR REPLACE TABLE record_counts AS
SELECT count(*) AS records FROM records WHERE len(tokens) > 0;

-- A token weighs the same in every block.
-- Reads:  token_counts(token, uses), whole
--         record_counts(records), whole
-- Makes:  vocabulary(token, token_rank, uses)
CREATE OR REPLACE TABLE vocabulary AS
WITH frequencies AS (
    SELECT
        token,
        sum(uses)::BIGINT AS uses,
        sum(sum(uses)) OVER (
            PARTITION BY
                substr(token::VARCHAR, if(getvariable('blocked'), strpos(token::VARCHAR, ':'), 1))
        ) AS holders
    FROM token_counts
    GROUP BY token
)
SELECT
    token,
    (4095 - round(100 * ln(1 + (SELECT sum(records) FROM record_counts) / holders))::BIGINT << 32)
        + row_number() OVER (ORDER BY uses, token) AS token_rank,
    uses
FROM frequencies;

SET VARIABLE usual_weight = (
    SELECT coalesce(round(weighted_avg(weight(token_rank), uses)), 1)::BIGINT FROM vocabulary
);
