-- The job's variables, checked.
SET VARIABLE input = coalesce(
    getvariable('input'), error('Name the input: -cmd "SET VARIABLE input = ''sets.parquet''"')
);
SET VARIABLE q = 1000000000::BIGINT;
SET VARIABLE p = if(
    getvariable('threshold')::DOUBLE BETWEEN 1e-9 AND 1,
    (getvariable('threshold')::DECIMAL(10, 9) * getvariable('q'))::BIGINT,
    error('SET VARIABLE threshold to a number above 0 and at most 1, such as 0.8')
);
SET VARIABLE two_tables = false;
SET VARIABLE two_sided = false;
SET VARIABLE least_uses = 2;
SET VARIABLE keep_case = coalesce(getvariable('keep_case'), false);
SET VARIABLE fold_accents = coalesce(getvariable('fold_accents'), false);

SET VARIABLE input_file = if(
    regexp_matches(getvariable('input'), '(?i)\.(txt|dat)(\.gz)?$'),
    lines_of(getvariable('input')),
    scan_of(getvariable('input'))
);
CREATE OR REPLACE VIEW input_table AS FROM query(getvariable('input_file'));

CREATE OR REPLACE TABLE input_columns AS
SELECT column_name AS name, column_type LIKE '%]' AS is_list FROM (DESCRIBE input_table);

-- Unless they are named: a column `id`, and the only list column or else the only other column.
SET VARIABLE id_column = coalesce(
    getvariable('id_column'), (SELECT name FROM input_columns WHERE lower(name) = 'id')
);
SET VARIABLE on_column = coalesce(getvariable('on_column'), (
    SELECT if(count(*) = 1, any_value(name), NULL)
    FROM input_columns
    WHERE name IS DISTINCT FROM getvariable('id_column')
        AND is_list = (SELECT bool_or(is_list) FROM input_columns)
));
SET VARIABLE on_column =
    coalesce(getvariable('on_column'), error('SET VARIABLE on_column to the column to compare'));

CREATE OR REPLACE TABLE input_rows AS
SELECT
    row_number() OVER () AS record,
    COLUMNS([coalesce(getvariable('id_column'), getvariable('on_column'))]) AS id,
    COLUMNS([getvariable('on_column')]) AS compared
FROM input_table;

CREATE OR REPLACE VIEW ids AS
FROM query('SELECT record, ' || if(getvariable('id_column') IS NULL, 'record', 'id') || ' AS id FROM input_rows');

SET VARIABLE ids_are_unique = (
    SELECT if(count(DISTINCT id) = count(*), true, error('An id is repeated or empty')) FROM ids
);

-- A list is taken as it is. Text is cut into words, or into q-grams if `qgram` is set.
CREATE OR REPLACE TABLE records AS
SELECT
    0::TINYINT AS side, record,
    CASE
        WHEN typeof(compared) LIKE '%]'
            THEN list_filter(compared::VARCHAR[], lambda token: token IS NOT NULL)
        WHEN getvariable('qgram') IS NULL THEN words(plain)
        ELSE qgrams(spaced, getvariable('qgram')::INTEGER)
    END AS tokens
FROM (
    SELECT *, single_spaced(plain) AS spaced
    FROM (SELECT *, normalised(compared::VARCHAR) AS plain FROM input_rows)
);
