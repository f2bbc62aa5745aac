-- Where direction matters, a self-join is a two-sided join of the table with itself.
-- Reads:  distinct_sets(side, size, tokens, records), split anyhow
-- Makes:  sets_to_join(side, size, tokens, records)
CREATE OR REPLACE VIEW sets_to_join AS
SELECT unnest([0, 1])::TINYINT AS side, size, tokens, records FROM distinct_sets;
