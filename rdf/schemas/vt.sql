-- Vertical tables (Abadi et al. 2007): a table of subjects and objects for each predicate.
--
-- Reads:  quads(g, s, p, o), main_predicates(p)
-- Makes:  narrow_rows(home, g, s, p, o), where home is the predicate that names the table, or 0

CREATE VIEW narrow_rows AS
SELECT if(p IN (FROM main_predicates), p, 0) AS home, * FROM quads;
