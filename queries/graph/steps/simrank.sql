-- SimRank is the mean of decay^step over `samples` pairs of walks, where step is that of their first
-- meeting; a pair that never meets adds 0 (Jeh and Widom 2002).
-- Reads:  meetings(vertex, step, pairs), split by vertex
-- Makes:  meeting_steps(vertex, step, share)
CREATE VIEW meeting_steps AS
SELECT vertex, step, sum(pairs) / getvariable('samples') AS share
FROM meetings
GROUP BY vertex, step;

-- The error allows for one meeting more or less, so that it is not 0 where none was seen.
-- Reads:  meeting_steps(vertex, step, share), split by vertex
-- Makes:  similarities(vertex, similarity, standard_error)
CREATE TABLE similarities AS
SELECT
    vertex,
    sum(share * getvariable('decay') ** step ORDER BY step) AS similarity,
    sqrt(
        greatest(0, sum(share * getvariable('decay') ** (2 * step) ORDER BY step) - similarity ** 2)
            / getvariable('samples')
        + (getvariable('decay') / getvariable('samples')) ** 2
    ) AS standard_error
FROM meeting_steps
GROUP BY vertex;

-- Reads:  similarities(vertex, similarity, standard_error), whole
--         vertices(vertex, id), whole
-- Makes:  simrank(source, target, similarity, standard_error)
CREATE TABLE simrank AS
SELECT origin.id AS source, other.id AS target, similarity, standard_error
FROM similarities
JOIN vertices AS origin ON origin.vertex = getvariable('source')
JOIN vertices AS other ON other.vertex = similarities.vertex
ORDER BY similarity DESC, similarities.vertex
LIMIT getvariable('top_k');
