-- The source rows for which no target row satisfies `rule`, which by default compares every source
-- column. In DuckDB's parse of the rule, each = between the two tables is made to match NULLs.
-- Reads:  columns, source_typed, target_typed
-- Makes:  misses
SET VARIABLE parsed = json_serialize_sql('SELECT 1 WHERE ' || coalesce(getvariable('rule'), (
    SELECT string_agg(format('source.{0} = target.{0}', named(name)), ' AND ')
    FROM columns WHERE side = 'source'
)))::VARCHAR;

CREATE MACRO sides_of(tree) AS
    list_distinct(regexp_extract_all(lower(tree::VARCHAR), '"column_names":\["(source|target)"', 1));

SET VARIABLE null_safe = (
    SELECT list_reduce(
        coalesce(list(value::VARCHAR), []),
        lambda tree, equal: replace(
            tree, equal, regexp_replace(equal, 'COMPARE_EQUAL', 'COMPARE_NOT_DISTINCT_FROM')),
        getvariable('parsed'))
    FROM json_tree(getvariable('parsed'))
    WHERE type = 'OBJECT' AND (value ->> 'type') = 'COMPARE_EQUAL'
        AND [sides_of(value -> 'left'), sides_of(value -> 'right')]
            IN ([['source'], ['target']], [['target'], ['source']])
);

CREATE VIEW misses AS
FROM query(
    'SELECT source.* FROM source_typed AS source ANTI JOIN target_typed AS target ON '
    || json_deserialize_sql(getvariable('null_safe'))[len('SELECT 1 WHERE '):]
);
