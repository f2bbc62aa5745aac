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
