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
