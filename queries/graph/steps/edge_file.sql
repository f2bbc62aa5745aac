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
