-- How many rows are the same, changed, missing or extra, and in which columns they changed.
--
--     duckdb -cmd "SET VARIABLE source='old.csv'; SET VARIABLE target='new.parquet'; SET VARIABLE key='id'" -f queries/checks/diff.sql
--
-- Variables: source, target; key (default: the whole row); ignore; separator.
-- Gives: same, changed, missing, extra, columns, on_one_side.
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

-- The two files that `source` and `target` name.
-- Makes:  source_rows, target_rows
CREATE MACRO named(text) AS '"' || replace(text, '"', '""') || '"';

-- A variable's column names, in lower case. It may be a list, or text with commas.
CREATE MACRO names_in(given) AS list_transform(
    coalesce(TRY_CAST(given AS VARCHAR[]), string_split(given::VARCHAR, ','), []),
    lambda item: lower(trim(item)));

SET VARIABLE both_are_named = coalesce(
    getvariable('source') || getvariable('target'),
    error('Set the variables `source` and `target` to files.'));
SET VARIABLE source_file = scan_of(getvariable('source'));
SET VARIABLE target_file = scan_of(getvariable('target'));
CREATE VIEW source_rows AS FROM query(getvariable('source_file'));
CREATE VIEW target_rows AS FROM query(getvariable('target_file'));

-- Both tables, with each column that they share in one type that loses nothing. Text takes a type
-- only if every value fits it, so 007 stays text.
-- Reads:  source_rows, target_rows
-- Makes:  columns(side, place, name, shared, form), source_typed, target_typed
CREATE MACRO type_of_text(text) AS CASE
    WHEN count(text) = 0 THEN NULL
    WHEN bool_and(regexp_full_match(text, '-?(0|[1-9]\d{0,19})(\.\d{1,18})?'))
        THEN format('DECIMAL(38,{})', max(strlen(split_part(text, '.', 2))))
    WHEN bool_and(regexp_full_match(text, '-?((0|[1-9]\d*)(\.\d+)?([eE][-+]\d+)?|[Nn]a[Nn]|inf)'))
        THEN 'text of floats'
    WHEN bool_and(lower(text) IN ('true', 'false')) THEN 'BOOLEAN'
    WHEN bool_and(regexp_full_match(text, '\d{4}-\d\d-\d\d') AND TRY_CAST(text AS DATE) NOTNULL)
        FILTER (text NOTNULL) THEN 'DATE'
    WHEN bool_and(regexp_matches(text, '^\d{4}-\d\d-\d\d') AND TRY_CAST(text AS TIMESTAMPTZ) NOTNULL)
        FILTER (text NOTNULL) THEN 'TIMESTAMP WITH TIME ZONE'
    ELSE 'VARCHAR'
END;
CREATE MACRO is_exact(type) AS regexp_full_match(type, '\w*INT(EGER)?|DECIMAL[(\d,]+\)');
CREATE MACRO scale_of(type) AS coalesce(TRY_CAST(regexp_extract(type, ',(\d+)', 1) AS INTEGER), 0);
CREATE MACRO is_float(type) AS type IN ('FLOAT', 'DOUBLE');
CREATE MACRO is_time(type) AS regexp_full_match(type, 'DATE|TIMESTAMP[\w ]*');
CREATE MACRO as_float(number, float) AS if(
    float::HUGEINT IS NOT DISTINCT FROM number, float,
    error(number || ' does not fit the float column that it is compared with. Use sqlssj.'));

CREATE TABLE stored AS
SELECT side, row_number() OVER () AS place, column_name AS name, column_type AS stored
FROM (
    SELECT 'source' AS side, * FROM (DESCRIBE source_rows)
    UNION ALL SELECT 'target', * FROM (DESCRIBE target_rows)
)
WHERE NOT list_contains(names_in(getvariable('ignore')), lower(column_name));

SET VARIABLE typing = (
    SELECT string_agg(scan, ' UNION ALL ') FROM (
        SELECT format(
            'SELECT unnest({}) AS place, unnest([{}]) AS type {}',
            list(place ORDER BY place),
            string_agg(
                if(stored = 'VARCHAR', format('type_of_text({})', named(name)), quoted(stored)),
                ', ' ORDER BY place),
            if(bool_or(stored = 'VARCHAR'), format('FROM {}_rows', side), '')) AS scan
        FROM stored GROUP BY side
    )
);

CREATE TABLE columns AS
WITH typed AS MATERIALIZED (FROM stored JOIN query(getvariable('typing')) USING (place)),
paired AS (
    SELECT own.*, other.name NOTNULL AS shared,
        coalesce(own.type, other.type, 'DECIMAL(38,0)') AS a,
        coalesce(other.type, own.type, 'DECIMAL(38,0)') AS b
    FROM typed AS own
    LEFT JOIN typed AS other ON own.side <> other.side AND lower(own.name) = lower(other.name)
),
agreed AS (
    SELECT *, CASE
        WHEN is_exact(a) AND is_exact(b) AND a <> b
            THEN format('DECIMAL(38,{})', greatest(scale_of(a), scale_of(b)))
        WHEN is_float(a) AND is_float(b) AND a <> b THEN 'DOUBLE'
        WHEN is_float(a) AND (is_exact(b) OR b = 'text of floats') THEN a
        WHEN is_float(b) AND (is_exact(a) OR a = 'text of floats') THEN b
        WHEN is_time(a) AND is_time(b) AND a <> b
            THEN if(contains(a || b, '_NS'), 'TIMESTAMP_NS', 'TIMESTAMPTZ')
        WHEN a = b AND a <> 'text of floats' THEN a
        ELSE 'VARCHAR'
    END AS common
    FROM paired
)
SELECT side, place, name, shared, CASE
    WHEN common = 'VARCHAR' AND (is_csv(getvariable('source')) OR is_csv(getvariable('target')))
        THEN format('nullif({}::VARCHAR, '''')', named(name))
    WHEN is_float(common) AND is_exact(stored) AND scale_of(stored) = 0
        THEN format('as_float({0}, {0}::{1})', named(name), common)
    ELSE format('{}::{}', named(name), common)
END AS form
FROM agreed;

CREATE MACRO typed_scan(which) AS (
    SELECT format('SELECT {} FROM {}_rows',
        string_agg(form || ' AS ' || named(lower(name)), ', ' ORDER BY place), which)
    FROM columns WHERE side = which
);
SET VARIABLE source_scan = typed_scan('source');
SET VARIABLE target_scan = typed_scan('target');
CREATE VIEW source_typed AS FROM query(getvariable('source_scan'));
CREATE VIEW target_typed AS FROM query(getvariable('target_scan'));

-- Equal rows cancel out, copy for copy. Those left pair up by `key`, in the order of their values.
-- Reads:  columns, source_typed, target_typed
-- Makes:  differences(status, source, target), where each side is a struct of its row
SET VARIABLE shared = (SELECT list(lower(name) ORDER BY place) FROM columns WHERE shared AND side = 'source');
SET VARIABLE key_names = if(getvariable('key') IS NULL, getvariable('shared'), names_in(getvariable('key')));

CREATE MACRO row_of(names) AS
    'struct_pack(' || array_to_string(list_transform(names, lambda name: named(name)), ', ') || ')';

CREATE TABLE unequal AS
FROM query(format($$
    SELECT {0} AS key, {1} AS row, "sqlssj sign" > 0 AS in_source, unnest(range(abs("sqlssj sign"))) AS copy
    FROM (
        SELECT COLUMNS(getvariable('shared')), sum("sqlssj sign")::BIGINT AS "sqlssj sign"
        FROM (
            SELECT *, 1 AS "sqlssj sign" FROM source_typed
            UNION ALL BY NAME SELECT *, -1 AS "sqlssj sign" FROM target_typed
        )
        GROUP BY ALL
    )
    WHERE "sqlssj sign" <> 0$$,
    row_of(getvariable('key_names')), row_of(getvariable('shared'))));

CREATE TABLE differences AS
WITH numbered AS (
    SELECT *, row_number() OVER (PARTITION BY key, in_source ORDER BY row) AS place FROM unequal
)
SELECT
    CASE WHEN b.place IS NULL THEN 'missing' WHEN a.place IS NULL THEN 'extra' ELSE 'changed' END
        AS status,
    a.row AS source,
    b.row AS target
FROM (FROM numbered WHERE in_source) AS a
FULL JOIN (FROM numbered WHERE NOT in_source) AS b ON a.key = b.key AND a.place = b.place;

-- Reads:  source_rows, columns, differences
SET VARIABLE mismatches = (
    SELECT 'SELECT map_from_entries(list_filter([' || string_agg(
        format('({}, count(*) FILTER (source.{} IS DISTINCT FROM target.{}))',
            quoted(name), named(name), named(name)), ', ' ORDER BY place)
        || $$], lambda entry: entry[2] > 0)) FROM differences WHERE status = 'changed'$$
    FROM columns WHERE shared AND side = 'source'
);

SELECT
    (SELECT count(*) FROM source_rows) - count(*) FILTER (status <> 'extra') AS same,
    count(*) FILTER (status = 'changed') AS changed,
    count(*) FILTER (status = 'missing') AS missing,
    count(*) FILTER (status = 'extra') AS extra,
    (FROM query(getvariable('mismatches'))) AS columns,
    (SELECT coalesce(list(name ORDER BY place), []) FROM columns WHERE NOT shared) AS on_one_side
FROM differences;
