-- One part of a pair's overlap for each signature that it shares.
-- Reads:  probes(signature, side, set_id, size), split by signature
--         postings(signature, side, set_id, size), split by signature
-- Makes:  parts(larger, smaller, larger_side, larger_size, smaller_size, shared)
CREATE OR REPLACE VIEW parts AS
SELECT
    a.set_id AS larger, b.set_id AS smaller, other_side(side) AS larger_side,
    a.size AS larger_size, b.size AS smaller_size, 1 AS shared
FROM probes AS a JOIN postings AS b USING (signature, side)
WHERE b.set_id < a.set_id;
