-- For the algorithms whose keys hold the size, so that nothing is left to filter.
-- Reads:  probes(signature, side, set_id), split by signature
--         postings(signature, side, set_id), split by signature
-- Makes:  meetings(larger, smaller)
CREATE OR REPLACE VIEW meetings AS
SELECT a.set_id AS larger, b.set_id AS smaller
FROM probes AS a JOIN postings AS b USING (signature, side)
WHERE b.set_id < a.set_id;
