-- Reads:  arcs(source, target), split anyhow
-- Makes:  moves(source, target)
CREATE VIEW moves AS
SELECT source, target
FROM arcs;
