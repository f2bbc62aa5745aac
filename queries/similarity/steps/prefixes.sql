-- Tokens are in one order, so two sets that share k tokens share one among the first
-- size - k + 1 of each (Chaudhuri et al. 2006). A set looks for smaller matches with its probe
-- prefix, and is found by larger ones through its shorter index prefix (Xiao et al. 2008).
-- Reads:  sets(set_id, side, size, tokens), split anyhow
-- Makes:  prefixed_sets(set_id, side, size, tokens, probe_length, index_length)
CREATE OR REPLACE VIEW prefixed_sets AS
SELECT
    set_id, side, size, tokens,
    prefix_length(tokens, least_shared(size, side)) AS probe_length,
    prefix_length(tokens, least_shared_as_smaller(size, side)) AS index_length
FROM sets
WHERE probe_length > 0;

-- Reads:  prefixed_sets(set_id, side, size, tokens, probe_length, index_length), split anyhow
-- Makes:  prefix_tokens(token, place, and the columns of prefixed_sets)
CREATE OR REPLACE VIEW prefix_tokens AS
SELECT
    unnest(tokens[:probe_length]) AS token,
    generate_subscripts(tokens[:probe_length], 1) AS place,
    *
FROM prefixed_sets;
