-- All pairs of a cell whose sizes fit.
-- Reads:  probes(signature, side, set_id, size), split by signature
--         postings(signature, side, set_id, size), split by signature
-- Makes:  meetings(larger, smaller)
CREATE OR REPLACE VIEW meetings AS
SELECT a.set_id AS larger, b.set_id AS smaller
FROM probes AS a JOIN postings AS b USING (signature, side)
WHERE b.set_id < a.set_id AND pair_reaches(b.size, other_side(side), a.size, b.size);
