-- GJ, MRGroupJoin: Deng, Li, Wen and Feng, "An Efficient Partition Based Method for Exact Set
-- Similarity Joins", 2015. The universe is cut into one part more than two matching sets can
-- differ in, so they agree on some part, which may be empty. A key is (size, part, its tokens).
-- Departs: a key travels as its hash, which can only add candidates; the paper's one-deletion
-- neighbourhoods are left out.
CREATE OR REPLACE TEMP MACRO part_keys(ranks, n, parts) AS
    list_transform(range(parts), lambda part: (hash(
        n, part, list_filter(ranks, lambda r: abs(r) % parts = part)
    ) >> 1)::BIGINT);

-- Reads:  whole_sets(set_id, side, size, tokens), split anyhow
--         size_pairs(size, side, index_size, most_differences), whole
-- Makes:  probes(signature, side, set_id)
CREATE OR REPLACE TABLE probes AS
SELECT
    unnest(part_keys(tokens, index_size, most_differences + 1)) AS signature,
    other_side(side) AS side, set_id
FROM whole_sets JOIN size_pairs USING (size, side);

-- Reads:  whole_sets(set_id, side, size, tokens), split anyhow
--         index_sizes(size, side, most_differences), whole
-- Makes:  postings(signature, side, set_id)
CREATE OR REPLACE TABLE postings AS
SELECT unnest(part_keys(tokens, size, most_differences + 1)) AS signature, side, set_id
FROM whole_sets JOIN index_sizes USING (size, side);
