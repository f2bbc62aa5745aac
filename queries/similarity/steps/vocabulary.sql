-- One order for all tokens, rarest first; with two tables, by the pairs that a token makes.
-- A token that is used once is shared by no pair. It is private: it gets no rank, and counts only
-- towards the size of its set.
-- Variables: least_uses, 2 unless every token must keep a rank.
-- Reads:  token_counts(token, uses, right_uses), whole
-- Makes:  vocabulary(token, token_rank)
CREATE OR REPLACE TABLE vocabulary AS
SELECT
    token,
    row_number() OVER (
        ORDER BY (sum(uses) - sum(right_uses))::DOUBLE * sum(right_uses), sum(uses)::BIGINT, token
    )::INTEGER AS token_rank
FROM token_counts
GROUP BY token
HAVING sum(uses) >= getvariable('least_uses');
