-- The two files that `source` and `target` name. CSV is read as text with nothing guessed, since
-- DuckDB's guesses can skip rows and change values.
-- Makes:  source_rows, target_rows
CREATE MACRO quoted(text) AS '''' || replace(text, '''', '''''') || '''';
CREATE MACRO named(text) AS '"' || replace(text, '"', '""') || '"';
CREATE MACRO is_csv(path) AS regexp_matches(path, '(?i)\.[ct]sv(\.gz|\.zst)?$');
CREATE MACRO scan_of(path) AS CASE
    WHEN path IS NULL THEN error('Set the variables `source` and `target` to files.')
    WHEN is_csv(path) THEN format(
        $$FROM read_csv({}, delim = {}, quote = '"', escape = '"', comment = '', skip = 0,
            header = true, all_varchar = true, hive_partitioning = false)$$,
        quoted(path),
        quoted(coalesce(getvariable('separator'), if(path ILIKE '%.tsv%', chr(9), ','))))
    ELSE format('FROM read_parquet({}, union_by_name = true, hive_partitioning = false)', quoted(path))
END;

-- A variable's column names, in lower case. It may be a list, or text with commas.
CREATE MACRO names_in(given) AS list_transform(
    coalesce(TRY_CAST(given AS VARCHAR[]), string_split(given::VARCHAR, ','), []),
    lambda item: lower(trim(item)));

CREATE VIEW source_rows AS FROM query(scan_of(getvariable('source')));
CREATE VIEW target_rows AS FROM query(scan_of(getvariable('target')));
