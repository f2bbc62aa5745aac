-- Reads:  candidates(larger, smaller), split by larger
--         sets(set_id, side, size, tokens, copies), split by set_id
-- Makes:  with_larger(larger, smaller, side, size, tokens, copies)
CREATE OR REPLACE VIEW with_larger AS
SELECT larger, smaller, side, size, tokens, copies FROM candidates JOIN sets ON set_id = larger;

-- Short sets are compared token by token. The `unnest` keeps DuckDB from testing inside the join,
-- where it would copy both lists a second time.
-- Reads:  with_larger(larger, smaller, side, size, tokens, copies), split by smaller
--         sets(set_id, size, tokens, copies), split by set_id
-- Makes:  short_overlaps(larger, smaller, larger_side, larger_size, smaller_size, shared, record_pairs)
CREATE OR REPLACE VIEW short_overlaps AS
SELECT
    larger, smaller, a.side AS larger_side, a.size AS larger_size, b.size AS smaller_size,
    unnest([shared_tokens(a.tokens, b.tokens)]) AS shared,
    a.copies::BIGINT * b.copies AS record_pairs
FROM with_larger AS a JOIN sets AS b ON b.set_id = smaller;
