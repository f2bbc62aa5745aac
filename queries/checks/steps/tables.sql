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
