-- The sets of a prepared folder, on their side of the join.
-- Variables: stored_side.
-- Reads:  stored_file(stored_id, size, tokens, records, low_bits, high_bits), split anyhow
-- Makes:  stored_sets(stored_id, side, size, tokens, records, low_bits, high_bits)
CREATE OR REPLACE VIEW stored_sets AS
SELECT
    stored_id, getvariable('stored_side')::TINYINT AS side, size, tokens,
    if(getvariable('stored_side') = 1, list_transform(records, lambda r: -r), records) AS records,
    low_bits, high_bits
FROM stored_file;
