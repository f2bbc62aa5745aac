-- FF, FullFiltering: Elsayed, Lin and Oard, "Pairwise Document Similarity in Large Collections
-- with MapReduce", 2008. Every token is indexed, and a pair is counted once for each that it shares.
-- Departs: a pair whose count passes is verified once more, as every algorithm's candidates are.
-- Reads:  sets(set_id, side, size, tokens), split anyhow
-- Makes:  postings(signature, side, set_id, size)
CREATE OR REPLACE TABLE postings AS
SELECT unnest(tokens) AS signature, side, set_id, size FROM sets;

-- Reads:  postings(signature, side, set_id, size), split anyhow
-- Makes:  probes(signature, side, set_id, size)
CREATE OR REPLACE TABLE probes AS SELECT * REPLACE (other_side(side) AS side) FROM postings;
