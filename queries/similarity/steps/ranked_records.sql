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
