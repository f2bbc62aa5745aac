-- MG, MGJoin: Rong et al., "Efficient and Scalable Processing of String Similarity Join", 2013.
-- Sets are grouped by prefix token in one order, and their prefixes in a second order must meet too.
-- Departs: the second order is a fixed scramble of the ranks, and there is no third.
-- Reads:  prefixed_sets(set_id, side, size, tokens, probe_length, index_length), split anyhow
-- Makes:  twice_ordered(scrambled, and the columns of prefixed_sets)
CREATE OR REPLACE VIEW twice_ordered AS
SELECT *, list_sort(list_transform(tokens, lambda r: r * 2654435761 % 4294967296)) AS scrambled
FROM prefixed_sets;

-- Reads:  twice_ordered, split anyhow
-- Makes:  probes(signature, side, set_id, size, second_prefix)
CREATE OR REPLACE TABLE probes AS
SELECT
    unnest(tokens[:probe_length]) AS signature, other_side(side) AS side, set_id, size,
    scrambled[:probe_length] AS second_prefix
FROM twice_ordered;

-- Reads:  twice_ordered, split anyhow
-- Makes:  postings(signature, side, set_id, size, second_prefix)
CREATE OR REPLACE TABLE postings AS
SELECT
    unnest(tokens[:index_length]) AS signature, side, set_id, size,
    scrambled[:index_length] AS second_prefix
FROM twice_ordered
WHERE index_length > 0;

-- Reads:  probes(signature, side, set_id, size, second_prefix), split by signature
--         postings(signature, side, set_id, size, second_prefix), split by signature
-- Makes:  meetings(larger, smaller)
CREATE OR REPLACE VIEW meetings AS
SELECT a.set_id AS larger, b.set_id AS smaller
FROM probes AS a JOIN postings AS b USING (signature, side)
WHERE b.set_id < a.set_id
    AND pair_reaches(b.size, other_side(side), a.size, b.size)
    AND shared_tokens(a.second_prefix, b.second_prefix) > 0;
