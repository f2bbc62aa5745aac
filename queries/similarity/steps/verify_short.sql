-- Searching one list for each token of the other is quadratic, but far quicker on short lists.
CREATE OR REPLACE TEMP MACRO shared_tokens(a, b) AS
    if(len(b) <= 200,
       len(list_filter(b, lambda token: list_contains(a, token))),
       len(list_intersect(a, b)))::INTEGER;

-- Short sets are compared token by token. The `unnest` keeps DuckDB from testing inside the join,
-- where it would copy both lists a second time.
-- Reads:  candidates(larger, smaller), split anyhow
--         sets(set_id, side, size, tokens, copies), whole
-- Makes:  short_overlaps(larger, smaller, larger_side, larger_size, smaller_size, shared, record_pairs)
CREATE OR REPLACE VIEW short_overlaps AS
SELECT
    larger, smaller, a.side AS larger_side, a.size AS larger_size, b.size AS smaller_size,
    unnest([shared_tokens(a.tokens, b.tokens)]) AS shared,
    a.copies::BIGINT * b.copies AS record_pairs
FROM candidates
JOIN sets AS a ON a.set_id = larger
JOIN sets AS b ON b.set_id = smaller;
