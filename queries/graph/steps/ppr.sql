-- Personalised PageRank from counts of visits. Each source's walks form `replicates` equal groups.
-- Reads:  tallies(source, replicate, vertex, visits), split by source
-- Makes:  group_totals(source, replicate, total)
CREATE TABLE group_totals AS
SELECT source, replicate, sum(visits)::DOUBLE AS total
FROM tallies
GROUP BY source, replicate;

-- Reads:  group_totals(source, total), split by source
-- Makes:  source_totals(source, total, squares)
CREATE TABLE source_totals AS
SELECT source, sum(total) AS total, sum(total::HUGEINT * total::HUGEINT)::DOUBLE AS squares
FROM group_totals
GROUP BY source;

-- Reads:  tallies(source, vertex, visits), split by source, vertex
-- Makes:  vertex_totals(source, vertex, visits)
CREATE VIEW vertex_totals AS
SELECT source, vertex, sum(visits)::BIGINT AS visits
FROM tallies
GROUP BY source, vertex;

-- The `top_k` most visited vertices of each source, or all if it is NULL.
-- Reads:  vertex_totals(source, vertex, visits), split by source
-- Makes:  leaders(source, vertex)
CREATE TABLE leaders AS
SELECT source, vertex
FROM vertex_totals
QUALIFY row_number() OVER (PARTITION BY source ORDER BY visits DESC, vertex)
    <= coalesce(getvariable('top_k'), 2147483647);

-- Reads:  tallies(source, replicate, vertex, visits), split by source, vertex
--         leaders(source, vertex), split by source, vertex
-- Makes:  group_visits(source, replicate, vertex, visits)
CREATE VIEW group_visits AS
SELECT source, replicate, vertex, sum(visits) AS visits
FROM tallies
SEMI JOIN leaders USING (source, vertex)
GROUP BY source, replicate, vertex;

-- The sums are integers, so they do not depend on the order of the rows.
-- Reads:  group_visits(source, replicate, vertex, visits), split by source
--         group_totals(source, replicate, total), split by source
-- Makes:  moments(source, vertex, visits, squares, products)
CREATE VIEW moments AS
SELECT
    source,
    vertex,
    sum(visits)::DOUBLE AS visits,
    sum(visits * visits)::DOUBLE AS squares,
    sum(visits * total::HUGEINT)::DOUBLE AS products
FROM group_visits
JOIN group_totals USING (source, replicate)
GROUP BY source, vertex;

-- A score is a ratio of two sums over the groups. Its error follows from the groups' residuals,
-- visits - score * total, and is never put below one visit.
-- Reads:  moments(source, vertex, visits, squares, products), split by source
--         source_totals(source, total, squares), split by source
-- Makes:  scores(source, vertex, score, standard_error)
CREATE TABLE scores AS
SELECT
    source,
    vertex,
    visits / total AS score,
    sqrt(greatest(
        1,
        (moments.squares - 2 * score * products + score * score * source_totals.squares)
            * getvariable('replicates') / (getvariable('replicates') - 1)
    )) / total AS standard_error
FROM moments
JOIN source_totals USING (source);

-- Reads:  scores(source, vertex, score, standard_error), whole
--         vertices(vertex, id), whole
-- Makes:  ppr(source, vertex, score, standard_error)
CREATE TABLE ppr AS
SELECT origin.id AS source, reached.id AS vertex, score, standard_error
FROM scores
LEFT JOIN vertices AS origin ON origin.vertex = scores.source
JOIN vertices AS reached ON reached.vertex = scores.vertex
ORDER BY scores.source, score DESC, scores.vertex;
