-- Graphlet statistics from `samples` draws among `draws` equally likely ones: a vertex and two of
-- its arcs. Each wedge is two of those, and each triangle is three closed wedges.
-- Errors are binomial, with one hit and one miss added so that they are never 0.
-- Of the samples, `wedges` were wedges, and `closed` of those had the third side.
-- Makes:  graphlets(concentration, standard_error, triangles, triangles_standard_error, ...)
CREATE TABLE graphlets AS
SELECT
    closed / nullif(3 * wedges - 2 * closed, 0) AS concentration,
    transitivity_error * 3 / (3 - 2 * closed / nullif(wedges, 0)) ** 2 AS standard_error,
    closed / nullif(wedges, 0) AS transitivity,
    transitivity_error AS transitivity_standard_error,
    closed * scale / 6 AS triangles,
    sqrt((closed + 1) * (samples - closed + 1) / (samples + 2)) * scale / 6
        AS triangles_standard_error,
    (wedges - closed) * scale / 2 AS open_wedges,
    sqrt((wedges - closed + 1) * (samples - wedges + closed + 1) / (samples + 2)) * scale / 2
        AS open_wedges_standard_error
FROM (
    SELECT
        *,
        getvariable('samples') AS samples,
        getvariable('draws') / samples AS scale,
        sqrt((closed + 1) * (wedges - closed + 1) / (wedges + 2)) / nullif(wedges, 0)
            AS transitivity_error
    FROM (SELECT getvariable('wedges')::DOUBLE AS wedges, getvariable('closed')::DOUBLE AS closed)
);
