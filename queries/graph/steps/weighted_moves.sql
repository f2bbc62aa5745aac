-- Reads:  arcs(source, weight), split by source
-- Makes:  heaviest(source, weight)
CREATE TABLE heaviest AS
SELECT source, max(weight) AS weight
FROM arcs
GROUP BY source;

-- A weight becomes a whole number of units, 2^32 for its vertex's heaviest arc, because integers
-- add up alike in any order.
-- Reads:  arcs(source, target, weight), split by source
--         heaviest(source, weight), split by source
-- Makes:  moves(source, target, units)
CREATE VIEW moves AS
SELECT source, target, greatest(1, arcs.weight / heaviest.weight * 4294967296)::BIGINT AS units
FROM arcs
JOIN heaviest USING (source)
WHERE arcs.weight > 0;
