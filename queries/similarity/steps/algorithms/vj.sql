-- VJ: Vernica, Carey and Li, "Efficient Parallel Set-Similarity Joins Using MapReduce", 2010.
-- Sets are grouped by each prefix token, and meet under the length and position filters.
-- Departs: a row carries a set's number, not its tokens, and there is no suffix filter.
-- Reads:  prefix_tokens(token, place, set_id, side, size, tokens), split anyhow
-- Makes:  probes(signature, side, set_id, size, rest)
CREATE OR REPLACE TABLE probes AS
SELECT
    token AS signature, other_side(side) AS side, set_id, size,
    (len(tokens) - place + 1)::INTEGER AS rest
FROM prefix_tokens;

-- Reads:  prefix_tokens(token, place, set_id, side, size, tokens, index_length), split anyhow
-- Makes:  postings(signature, side, set_id, size, rest)
CREATE OR REPLACE TABLE postings AS
SELECT token AS signature, side, set_id, size, (len(tokens) - place + 1)::INTEGER AS rest
FROM prefix_tokens
WHERE place <= index_length;

-- From their first shared token on, both sets must still hold the needed overlap.
-- Reads:  probes(signature, side, set_id, size, rest), split by signature
--         postings(signature, side, set_id, size, rest), split by signature
-- Makes:  meetings(larger, smaller)
CREATE OR REPLACE VIEW meetings AS
SELECT a.set_id AS larger, b.set_id AS smaller
FROM probes AS a JOIN postings AS b USING (signature, side)
WHERE b.set_id < a.set_id
    AND pair_reaches(least(a.rest, b.rest), other_side(side), a.size, b.size);
