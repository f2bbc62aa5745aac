-- The single statement table: all triples in one table.
--
-- Reads:  quads(g, s, p, o)
-- Makes:  narrow_rows(home, g, s, p, o), where a home of 0 is the table that has a column p

CREATE VIEW narrow_rows AS
SELECT 0 AS home, * FROM quads;
