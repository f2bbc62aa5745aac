-- Variables: long_sets.
-- Reads:  short_overlaps, split anyhow
--         long_overlaps, split anyhow
-- Makes:  pair_overlaps(larger, smaller, larger_side, larger_size, smaller_size, shared, record_pairs)
CREATE OR REPLACE VIEW pair_overlaps AS
FROM short_overlaps WHERE NOT getvariable('long_sets')
UNION ALL
FROM long_overlaps WHERE getvariable('long_sets');
