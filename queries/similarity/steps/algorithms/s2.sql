-- S2, SSJ-2R: Baraglia, De Francisci Morales and Lucchese, "Document Similarity Self-Join with
-- MapReduce", 2010. Prefixes are indexed and their overlap counted. The rest comes from a side
-- table: the residual of the set whose prefix ends first, against the other set.
-- Departs: the side table holds whole sets; a pair whose sum passes is verified once more.
-- Reads:  prefix_tokens(token, set_id, side, size), split anyhow
-- Makes:  postings(signature, side, set_id, size)
CREATE OR REPLACE TABLE postings AS
SELECT token AS signature, side, set_id, size FROM prefix_tokens;

-- Reads:  postings(signature, side, set_id, size), split anyhow
-- Makes:  probes(signature, side, set_id, size)
CREATE OR REPLACE TABLE probes AS SELECT * REPLACE (other_side(side) AS side) FROM postings;

-- Reads:  probes(signature, side, set_id, size), split by signature
--         postings(signature, side, set_id, size), split by signature
-- Makes:  prefix_meetings(larger, smaller)
CREATE OR REPLACE VIEW prefix_meetings AS
SELECT a.set_id AS larger, b.set_id AS smaller
FROM probes AS a JOIN postings AS b USING (signature, side)
WHERE b.set_id < a.set_id AND pair_reaches(b.size, other_side(side), a.size, b.size);

-- Reads:  prefix_meetings(larger, smaller), split by larger, smaller
--         prefixed_sets(set_id, side, size, tokens, probe_length), whole
-- Makes:  meetings(larger, smaller)
CREATE OR REPLACE VIEW meetings AS
SELECT larger, smaller
FROM (SELECT larger, smaller, count(*) AS in_prefixes FROM prefix_meetings GROUP BY ALL)
JOIN prefixed_sets AS a ON a.set_id = larger
JOIN prefixed_sets AS b ON b.set_id = smaller
WHERE pair_reaches(
    in_prefixes + if(
        a.tokens[a.probe_length] <= b.tokens[b.probe_length],
        shared_tokens(b.tokens, a.tokens[a.probe_length + 1:]),
        shared_tokens(a.tokens, b.tokens[b.probe_length + 1:])
    ),
    a.side, a.size, b.size
);
