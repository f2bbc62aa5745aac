-- VS, V-SMART: Metwally and Faloutsos, "V-SMART-Join: A Scalable MapReduce Framework for All-Pair
-- Similarity Joins of Multisets and Vectors", 2012. As FF, but a long list is cut into chunks, and
-- each pair of chunks is a key of its own.
-- Departs: a list has at most 64 chunks; a pair whose count passes is verified once more.
-- Variables: chunk_sets, the length from which a list is cut.
-- Reads:  sets(set_id, side, size, tokens), split anyhow
-- Makes:  set_tokens(token, side, set_id, size)
CREATE OR REPLACE VIEW set_tokens AS SELECT unnest(tokens) AS token, side, set_id, size FROM sets;

-- Reads:  set_tokens(token, side, set_id, size), split by token
-- Makes:  chunked(token, side, set_id, size, chunks)
CREATE OR REPLACE TABLE chunked AS
SELECT *, least(64, count(*) OVER (PARTITION BY token) // getvariable('chunk_sets') + 1) AS chunks
FROM set_tokens;

-- Reads:  chunked(token, side, set_id, size, chunks), split anyhow
-- Makes:  probes(signature, side, set_id, size)
CREATE OR REPLACE TABLE probes AS
SELECT
    (token * 64::BIGINT + set_id % chunks) * 64 + unnest(range(chunks)) AS signature,
    other_side(side) AS side, set_id, size
FROM chunked;

-- Reads:  chunked(token, side, set_id, size, chunks), split anyhow
-- Makes:  postings(signature, side, set_id, size)
CREATE OR REPLACE TABLE postings AS
SELECT
    (token * 64::BIGINT + unnest(range(chunks))) * 64 + set_id % chunks AS signature,
    side, set_id, size
FROM chunked;
