-- Property tables (Wilkinson 2006): a wide table for each class of subjects, with a column for
-- each common predicate that has one value a subject. Other predicates get vertical tables.
--
-- Reads:  quads(g, s, p, o), main_predicates(p); the variable rdf_type holds that IRI's id
-- Makes:  wide_cells(class, g, s, p, o), narrow_rows(home, g, s, p, o)

CREATE TABLE wide_predicates AS
SELECT p
FROM (SELECT p, count(*) AS objects FROM quads GROUP BY p, g, s)
GROUP BY p
HAVING max(objects) = 1 AND count(*) * 1000 >= (SELECT count(DISTINCT s) FROM quads)
ORDER BY count(*) DESC, p
LIMIT 100;

-- A subject of several large classes goes with the smallest, which is the most specific.
CREATE TABLE subject_classes AS
WITH types AS (
    SELECT g, s, o FROM quads WHERE p = getvariable('rdf_type')
),
large_classes AS (
    SELECT o, count(*) AS members FROM types GROUP BY o ORDER BY members DESC, o LIMIT 24
)
SELECT g, s, arg_min(o, (members, o)) AS class
FROM types JOIN large_classes USING (o)
GROUP BY g, s;

-- Class 0 holds the subjects of no large class.
CREATE TABLE wide_cells AS
SELECT coalesce(class, 0) AS class, g, s, p, o
FROM quads
SEMI JOIN wide_predicates USING (p)
LEFT JOIN subject_classes USING (g, s)
ORDER BY ALL;

CREATE VIEW narrow_rows AS
SELECT if(p IN (FROM main_predicates), p, 0) AS home, *
FROM quads ANTI JOIN wide_predicates USING (p);
