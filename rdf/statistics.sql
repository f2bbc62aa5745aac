-- What the compiler is told about the data.
--
-- Reads:  terms(id, kind, text, tag), quads(g, s, p, o)

CREATE TABLE term_kinds AS
SELECT id, kind::ENUM (
    'blank', 'iri', 'integer', 'decimal', 'float', 'double', 'boolean', 'dateTime', 'date',
    'string', 'lang', 'other'
) AS kind
FROM terms;

CREATE TABLE pair_counts AS
SELECT p, o, count(*) AS triples FROM quads GROUP BY p, o;

-- A row for each predicate, and one for all, whose p is NULL.
CREATE VIEW profiles AS
WITH subjects AS (
    SELECT p, approx_count_distinct(s) AS subjects, list(DISTINCT kind) AS subject_kinds
    FROM quads JOIN term_kinds ON id = s
    GROUP BY ROLLUP (p)
),
objects AS (
    SELECT p, sum(triples) AS triples, count(*) AS objects, list(DISTINCT kind) AS object_kinds
    FROM pair_counts JOIN term_kinds ON id = o
    GROUP BY ROLLUP (p)
)
SELECT objects.p, text, triples, least(subjects, triples), objects, subject_kinds, object_kinds
FROM objects
JOIN subjects ON objects.p IS NOT DISTINCT FROM subjects.p
LEFT JOIN (FROM terms SEMI JOIN objects ON id = p) ON id = objects.p
WHERE triples > 0
ORDER BY objects.p;

-- An even spread would misjudge these most: classes, above all.
CREATE VIEW frequent_pairs AS
SELECT p, o, triples, if(kind = 'iri' AND length(text) < 200, text, NULL) AS iri
FROM terms
JOIN (FROM pair_counts ORDER BY triples DESC, p, o LIMIT 500) ON id = o
ORDER BY p, o;

CREATE VIEW kind_ranges AS
SELECT kind, min(id), max(id) FROM term_kinds GROUP BY kind ORDER BY kind;

-- Within a kind that is `ordered`, each term has a value of its own, and any two compare.
CREATE VIEW valued_kinds AS
WITH valued AS (
    SELECT kind, text, rough_value(kind, text) AS rough, exact_value(kind, text) AS exact
    FROM terms
    WHERE kind NOT IN ('blank', 'iri', 'string', 'lang', 'other')
)
SELECT
    kind,
    count(DISTINCT (rough, if(kind IN ('float', 'double'), NULL, exact))) = count(*)
        AND bool_and(NOT coalesce(isnan(rough), true))
        AND bool_and(kind <> 'date' OR xsd_zone(text) = '') AS ordered,
    bool_and(kind <> 'integer' OR TRY_CAST(text AS BIGINT) IS NOT NULL) AS fits
FROM valued
GROUP BY kind;
