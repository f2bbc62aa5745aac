-- The moves that a walk may make. The variable `direction` is 'out' (along edges, the default),
-- 'in' (against them) or 'both'. A loop is one move, whatever the direction.
-- Reads:  numbered_edges(source, target), split anyhow
-- Makes:  arcs(source, target)
CREATE VIEW arcs AS
SELECT *
FROM numbered_edges
WHERE CASE coalesce(getvariable('direction'), 'out')
    WHEN 'out' THEN true
    WHEN 'both' THEN source <> target
    WHEN 'in' THEN false
    ELSE error('The variable `direction` must be out, in or both.')
END
UNION ALL
SELECT * REPLACE (target AS source, source AS target)
FROM numbered_edges
WHERE getvariable('direction') IN ('in', 'both');
