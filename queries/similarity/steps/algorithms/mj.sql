-- MJ, MassJoin: Deng, Li, Hao, Wang and Feng, "MassJoin: A MapReduce-based Method for Scalable
-- String Similarity Joins", 2014. A set is cut into one run of tokens more than a match can differ
-- in. So for some i, the match holds run i unchanged, with exactly i differences before it.
-- Departs: where runs would be empty, each token is a run, to be found anywhere; a key travels as
-- its hash; the paper's merging of keys and its light-weight filter are left out.
CREATE OR REPLACE TEMP MACRO run_count(n, differences) AS least(n, differences + 1);

CREATE OR REPLACE TEMP MACRO run_key(ranks, n, runs, i, shift) AS
    (hash(n, if(runs = n, 0, i), ranks[i * n // runs + 1 + shift:(i + 1) * n // runs + shift]) >> 1)
        ::BIGINT;

-- Of the i differences, `lost` are tokens that the probing set lacks.
-- Reads:  size_pairs(size, side, index_size, least_overlap, most_differences), whole
-- Makes:  run_places(size, side, index_size, runs, i, shift)
CREATE OR REPLACE TABLE run_places AS
SELECT
    size, side, index_size, runs, i,
    unnest(if(runs = index_size, range(size), list_transform(
        range(greatest(0, i - size + least_overlap), least(i, index_size - least_overlap) + 1),
        lambda lost: i - 2 * lost
    ))) AS shift
FROM (
    SELECT *, unnest(range(if(runs = index_size, 1, runs))) AS i
    FROM (SELECT *, run_count(index_size, most_differences) AS runs FROM size_pairs)
);

-- Reads:  whole_sets(set_id, side, size, tokens), split anyhow
--         run_places(size, side, index_size, runs, i, shift), whole
-- Makes:  probes(signature, side, set_id)
CREATE OR REPLACE TABLE probes AS
SELECT run_key(tokens, index_size, runs, i, shift) AS signature, other_side(side) AS side, set_id
FROM whole_sets JOIN run_places USING (size, side);

-- Reads:  whole_sets(set_id, side, size, tokens), split anyhow
--         index_sizes(size, side, most_differences), whole
-- Makes:  postings(signature, side, set_id)
CREATE OR REPLACE TABLE postings AS
SELECT run_key(tokens, size, runs, i, 0) AS signature, side, set_id
FROM (
    SELECT *, run_count(size, most_differences) AS runs, unnest(range(runs)) AS i
    FROM whole_sets JOIN index_sizes USING (size, side)
);
