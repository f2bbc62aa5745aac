-- FS, FS-Join: Rong et al., "Fast and Scalable Distributed Set Similarity Joins for Big Data
-- Analytics", 2017. The ordered universe is cut into fragments of equal total frequency. Each
-- fragment counts its part of a pair's overlap, and drops the pair only on a bound for the whole.
-- Departs: there are no horizontal partitions by size; a pair whose sum passes is verified once more.
-- Reads:  sets(set_id, side, size, tokens), split anyhow
-- Makes:  placed_tokens(token, place, side, set_id, size, length)
CREATE OR REPLACE VIEW placed_tokens AS
SELECT
    unnest(tokens) AS token, generate_subscripts(tokens, 1) AS place,
    side, set_id, size, len(tokens) AS length
FROM sets;

-- Reads:  placed_tokens(token), split anyhow
-- Makes:  token_uses(token, uses), with a row per partition for each token
CREATE OR REPLACE TABLE token_uses AS SELECT token, count(*) AS uses FROM placed_tokens GROUP BY token;

-- Reads:  token_uses(token, uses), whole
-- Makes:  fragments(token, fragment)
CREATE OR REPLACE TABLE fragments AS
SELECT token, (32 * sum(sum(uses)) OVER (ORDER BY token) // (sum(sum(uses)) OVER () + 1))::INTEGER AS fragment
FROM token_uses
GROUP BY token;

-- A segment is a set's tokens in one fragment, with the number of its tokens before and after.
-- Reads:  placed_tokens(token, place, side, set_id, size, length), split by set_id
--         fragments(token, fragment), whole
-- Makes:  postings(signature, side, set_id, size, head, tail, segment)
CREATE OR REPLACE TABLE postings AS
SELECT
    fragment AS signature, side, set_id, size,
    (min(place) - 1)::INTEGER AS head, (length - max(place))::INTEGER AS tail, list(token) AS segment
FROM placed_tokens JOIN fragments USING (token)
GROUP BY fragment, side, set_id, size, length;

-- Reads:  postings, split anyhow
-- Makes:  probes(signature, side, set_id, size, head, tail, segment)
CREATE OR REPLACE TABLE probes AS SELECT * REPLACE (other_side(side) AS side) FROM postings;

-- Reads:  probes(signature, side, set_id, size, head, tail, segment), split by signature
--         postings(signature, side, set_id, size, head, tail, segment), split by signature
-- Makes:  parts(larger, smaller, larger_side, larger_size, smaller_size, shared)
CREATE OR REPLACE VIEW parts AS
SELECT
    a.set_id AS larger, b.set_id AS smaller, other_side(side) AS larger_side,
    a.size AS larger_size, b.size AS smaller_size, count(*) AS shared
FROM (SELECT * EXCLUDE (segment), unnest(segment) AS token, len(segment) AS own FROM probes) AS a
JOIN (SELECT * EXCLUDE (segment), unnest(segment) AS token, len(segment) AS own FROM postings) AS b
    USING (token, side)
WHERE b.set_id < a.set_id AND pair_reaches(
    least(a.head, b.head) + least(a.own, b.own) + least(a.tail, b.tail),
    other_side(side), a.size, b.size
)
GROUP BY a.signature, larger, smaller, larger_side, larger_size, smaller_size;
