-- Reads:  distinct_sets(side, size, tokens, records), split anyhow
--         stored_sets(side, size, tokens, records), split anyhow
-- Makes:  sets_to_join(side, size, tokens, records)
CREATE OR REPLACE VIEW sets_to_join AS
FROM distinct_sets
UNION ALL
SELECT side, size, tokens, records FROM stored_sets;
