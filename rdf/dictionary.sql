-- Turns well-formed tokens into a dictionary, and statements into quads of its ids.
--
-- Reads:  statements(document, g, s, p, o), tokens(token), graph_names(token),
--         predicate_names(token), and what a store that is added to holds: old_terms, old_quads,
--         old_graphs
-- Makes:  terms(id, kind, text, tag), quads(g, s, p, o), graphs(g)

-- A spelling is a token, numbered from 0, or an old term, numbered from -1 downwards.
CREATE VIEW spellings AS
WITH suffixes AS (
    SELECT
        rowid AS spelling, token, starts_with(token, '"') AS is_literal,
        if(is_literal, split_part(token, '"', -1), '') AS suffix
    FROM tokens
),
texts AS (
    SELECT
        spelling, token, is_literal, suffix,
        if(starts_with(token, '_'), token, unescaped(token[2:-length(suffix) - 2])) AS text,
        CASE
            WHEN suffix = '' THEN ''
            WHEN starts_with(suffix, '@') THEN lower(suffix[2:])
            ELSE unescaped(suffix[4:-2])
        END AS marked
    FROM suffixes
),
tags AS (
    SELECT *, if(marked = 'http://www.w3.org/2001/XMLSchema#string', '', marked) AS tag FROM texts
)
SELECT
    spelling,
    CASE
        WHEN NOT is_literal THEN if(starts_with(token, '_'), 'blank', 'iri')
        WHEN tag = '' THEN 'string'
        WHEN starts_with(suffix, '@') THEN 'lang'
        ELSE literal_kind(text, tag)
    END AS kind,
    text,
    tag
FROM tags
UNION ALL
SELECT -id, kind, text, tag FROM old_terms;

-- Ids rise in the order of ORDER BY, so that most sorting and comparing needs no text.
CREATE TABLE numbered AS
WITH ranked AS (
    SELECT *, kind_rank(kind)::UTINYINT AS place, place BETWEEN 3 AND 6 AS has_value FROM spellings
)
SELECT
    spelling, (dense_rank() OVER in_order)::INTEGER AS id, kind, text, tag,
    rank() OVER in_order = row_number() OVER in_order AS is_first
FROM ranked
WINDOW in_order AS (
    ORDER BY
        place,
        if(has_value, rough_value(kind, text), NULL),
        if(has_value, exact_value(kind, text), NULL),
        text,
        tag
);

CREATE VIEW terms AS
SELECT id, kind, text, tag FROM numbered WHERE is_first;

CREATE TABLE token_ids AS
SELECT token, id FROM tokens JOIN numbered ON spelling = tokens.rowid;

DROP TABLE tokens;

CREATE VIEW new_ids AS
SELECT -spelling AS old, id FROM numbered WHERE spelling < 0;

-- Each position joins with as few tokens as it can have. The default graph is 0.
CREATE TABLE quads AS
SELECT coalesce(g.id, 0) AS g, s.id AS s, p.id AS p, o.id AS o
FROM statements
JOIN (FROM token_ids WHERE NOT starts_with(token, '"')) AS s ON s.token = statements.s
JOIN (FROM token_ids SEMI JOIN predicate_names USING (token)) AS p ON p.token = statements.p
JOIN token_ids AS o ON o.token = statements.o
LEFT JOIN (FROM token_ids SEMI JOIN graph_names USING (token)) AS g ON g.token = statements.g
UNION
SELECT coalesce(g.id, 0), s.id, p.id, o.id
FROM old_quads
JOIN new_ids AS s ON s.old = old_quads.s
JOIN new_ids AS p ON p.old = old_quads.p
JOIN new_ids AS o ON o.old = old_quads.o
LEFT JOIN new_ids AS g ON g.old = old_quads.g;

CREATE TABLE graphs AS
SELECT id AS g FROM token_ids SEMI JOIN graph_names USING (token)
UNION
SELECT id FROM new_ids SEMI JOIN old_graphs ON old = g;

DROP TABLE statements;

DROP TABLE token_ids;
