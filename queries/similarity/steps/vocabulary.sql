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
