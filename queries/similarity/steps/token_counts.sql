-- Reads:  records(side, record, tokens), split anyhow
-- Makes:  token_counts(token, uses, right_uses), with a row per partition for each token
CREATE OR REPLACE VIEW token_counts AS
SELECT token, count(*) AS uses, if(getvariable('two_tables'), sum(side), 0)::BIGINT AS right_uses
FROM (SELECT side, unnest(tokens) AS token FROM records)
GROUP BY token;
