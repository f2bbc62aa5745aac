-- RF: extended prefixes, after RF-SetJoin. Prefixes that are longer by k - 1 share at least k
-- tokens, or the needed overlap if that is less. Here k is 2.
-- Departs: it follows a summary of that algorithm, not its paper; the stored index is a table.
-- Reads:  prefixed_sets(set_id, side, size, tokens, probe_length), split anyhow
-- Makes:  probes(signature, side, set_id, size)
CREATE OR REPLACE TABLE probes AS
SELECT unnest(tokens[:probe_length + 1]) AS signature, other_side(side) AS side, set_id, size
FROM prefixed_sets;

-- Reads:  prefixed_sets(set_id, side, size, tokens, index_length), split anyhow
-- Makes:  postings(signature, side, set_id, size)
CREATE OR REPLACE TABLE postings AS
SELECT unnest(tokens[:index_length + 1]) AS signature, side, set_id, size
FROM prefixed_sets
WHERE index_length > 0;

-- Reads:  probes(signature, side, set_id, size), split by signature
--         postings(signature, side, set_id, size), split by signature
-- Makes:  prefix_meetings(larger, smaller, least_count)
CREATE OR REPLACE VIEW prefix_meetings AS
SELECT
    a.set_id AS larger, b.set_id AS smaller,
    if(pair_reaches(1, other_side(side), a.size, b.size), 1, 2) AS least_count
FROM probes AS a JOIN postings AS b USING (signature, side)
WHERE b.set_id < a.set_id AND pair_reaches(b.size, other_side(side), a.size, b.size);

-- Reads:  prefix_meetings(larger, smaller, least_count), split by larger, smaller
-- Makes:  meetings(larger, smaller)
CREATE OR REPLACE VIEW meetings AS
SELECT larger, smaller
FROM prefix_meetings
GROUP BY larger, smaller, least_count
HAVING count(*) >= least_count;
