-- The edges in the file that `input` names. Its columns are `source` and `target`, unless the
-- variables `source_column` and `target_column` name others.
-- Makes:  edge_list(source, target)
CREATE VIEW edge_list AS
SELECT
    coalesce(source, error('An edge has no source.')) AS source,
    coalesce(target, error('An edge has no target.')) AS target
FROM (
    SELECT
        COLUMNS([coalesce(getvariable('source_column'), 'source')]) AS source,
        COLUMNS([coalesce(getvariable('target_column'), 'target')]) AS target
    FROM query_table(coalesce(getvariable('input'), error('Set the variable `input` to a file.')))
);
