-- The exact count of what `sqlssj graph graphlets` estimates.
--
--     duckdb -cmd "SET VARIABLE input='edges.parquet'" -f queries/graph/exact_graphlets.sql
--
-- Variables: input; source_column and target_column; separator.
-- Gives: triangles, open_wedges, concentration.
--
-- `make jobs` assembles this file from the parts that jobs.toml lists. Edit those.

SET SESSION TimeZone = 'UTC';
ATTACH ':memory:' AS work;
USE work;

-- The query that reads a CSV or Parquet file, or the table with a plain name. CSV is read as text,
-- strictly, since DuckDB's guesses can skip rows and change values. Unless the variable `separator`
-- is set, the separator is the header's first comma, semicolon, tab or bar outside quotes.
CREATE MACRO quoted(text) AS '''' || replace(text, '''', '''''') || '''';
CREATE MACRO is_csv(path) AS regexp_matches(path, '(?i)\.[ct]sv(\.gz|\.zst)?$');
CREATE MACRO lines_of(path) AS format(
    $$FROM read_csv({}, columns = {{line: 'VARCHAR'}}, auto_detect = false, header = false,
        delim = chr(0), quote = '', escape = '', hive_partitioning = false)$$,
    quoted(path));
CREATE MACRO separator_of(path) AS coalesce(
    getvariable('separator'),
    if(path ILIKE '%.tsv%', chr(9), NULL),
    (
        SELECT nullif(regexp_extract(line, '^(?:"[^"]*"|[^",;\t|])*([,;\t|])', 1), '')
        FROM query(if(is_csv(path), lines_of(path), 'SELECT '''' AS line'))
        LIMIT 1
    ),
    ',');
CREATE MACRO scan_of(path) AS CASE
    WHEN is_csv(path) THEN format(
        $$FROM read_csv({}, delim = {}, quote = '"', escape = '"', comment = '', skip = 0,
            header = true, all_varchar = true, hive_partitioning = false)
        WHERE strlen(coalesce(*COLUMNS(*))) > 0$$,
        quoted(path), quoted(separator_of(path)))
    WHEN regexp_matches(path, '[./*]') THEN format(
        'FROM read_parquet({}, union_by_name = true, hive_partitioning = false)', quoted(path))
    ELSE format('FROM query_table({})', quoted(path))
END;

-- The edges in the file that `input` names. Its columns are `source` and `target`, unless the
-- variables `source_column` and `target_column` name others.
-- Makes:  edge_list(source, target)
SET VARIABLE input = coalesce(getvariable('input'), error('Set the variable `input` to a file.'));
SET VARIABLE input_file = scan_of(getvariable('input'));
CREATE TABLE edge_rows AS
SELECT
    coalesce(source, error('An edge has no source.')) AS source,
    coalesce(target, error('An edge has no target.')) AS target
FROM (
    SELECT
        COLUMNS([coalesce(getvariable('source_column'), 'source')]) AS source,
        COLUMNS([coalesce(getvariable('target_column'), 'target')]) AS target
    FROM query(getvariable('input_file'))
);

-- The ids of a CSV file become integers only if all print back as they were written.
CREATE MACRO is_integer(id) AS TRY_CAST(id AS BIGINT)::VARCHAR IS NOT DISTINCT FROM id::VARCHAR;
SET VARIABLE integer_ids = (
    SELECT bool_and(is_integer(source) AND is_integer(target))
    FROM edge_rows
    WHERE is_csv(getvariable('input'))
);
CREATE VIEW edge_list AS
FROM query(if(getvariable('integer_ids'), 'SELECT COLUMNS(*)::BIGINT ', '') || 'FROM edge_rows');

-- Which ids are vertices?
-- Reads:  edge_list(source, target), split anyhow
-- Makes:  endpoints(id)
CREATE VIEW endpoints AS
SELECT source AS id FROM edge_list
UNION ALL
SELECT target FROM edge_list;

-- Integer ids in a range of up to 2^array_bits then index an array, and are not hashed.
SET SESSION perfect_ht_threshold = coalesce(getvariable('array_bits'), 22);

-- Reads:  endpoints(id), split by id
-- Makes:  ids(id)
CREATE TABLE ids AS
SELECT id
FROM endpoints
GROUP BY id;

RESET SESSION perfect_ht_threshold;

-- Vertices are numbered in the order of their ids, so the order of the rows does not matter.
-- Reads:  ids(id), whole
-- Makes:  vertices(vertex, id)
CREATE TABLE vertices AS
SELECT (row_number() OVER (ORDER BY id) - 1)::INTEGER AS vertex, id
FROM ids;

DROP TABLE ids;

-- The edges, between vertex numbers. A weight passes through. One end is looked up at a time, so
-- that each join can have all the memory.
-- Reads:  edge_list(source, target), split anyhow
--         vertices(vertex, id), whole
-- Makes:  half_numbered_edges(source, target)
CREATE VIEW half_numbered_edges AS
SELECT edge_list.* REPLACE (vertex AS source)
FROM edge_list
JOIN vertices ON id = source;

-- Reads:  half_numbered_edges(source, target), split anyhow
--         vertices(vertex, id), whole
-- Makes:  numbered_edges(source, target)
CREATE VIEW numbered_edges AS
SELECT half_numbered_edges.* REPLACE (vertex AS target)
FROM half_numbered_edges
JOIN vertices ON id = target;

-- Direction, loops and repeats play no part in graphlets.
-- Reads:  numbered_edges(source, target), whole
-- Makes:  links(low, high)
CREATE TABLE links AS
SELECT DISTINCT least(source, target) AS low, greatest(source, target) AS high
FROM numbered_edges
WHERE source <> target;

-- Reads:  links(low, high), whole
-- Makes:  degrees(vertex, degree)
CREATE TABLE degrees AS
SELECT vertex, count(*) AS degree
FROM (SELECT unnest([low, high]) AS vertex FROM links)
GROUP BY vertex;

-- Each link points at its end of higher degree, so no vertex keeps many (Chiba and Nishizeki 1985).
-- Reads:  links(low, high), split anyhow
--         degrees(vertex, degree), whole
-- Makes:  upward(source, target)
CREATE TABLE upward AS
SELECT
    if(at_low.degree <= at_high.degree, low, high) AS source,
    if(at_low.degree <= at_high.degree, high, low) AS target
FROM links
JOIN degrees AS at_low ON at_low.vertex = low
JOIN degrees AS at_high ON at_high.vertex = high;

WITH closed AS (
    SELECT count(*) AS triangles
    FROM upward AS first_side
    JOIN upward AS second_side ON second_side.source = first_side.target
    SEMI JOIN upward AS third_side
        ON third_side.source = first_side.source AND third_side.target = second_side.target
),
all_wedges AS (
    SELECT coalesce(sum(degree * (degree - 1) // 2), 0) AS wedges FROM degrees
)
SELECT
    triangles,
    wedges - 3 * triangles AS open_wedges,
    triangles / nullif(triangles + open_wedges, 0) AS concentration
FROM closed, all_wedges;
