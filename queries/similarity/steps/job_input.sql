-- The job's variables, checked, and its input as records.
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

CREATE OR REPLACE TABLE input_rows AS
SELECT row_number() OVER () AS record, * FROM query_table(getvariable('input'));

-- A column named `id` identifies the rows, if there is one. Otherwise their numbers do.
CREATE OR REPLACE VIEW ids AS
SELECT record, coalesce(*COLUMNS(lambda c: lower(c) = coalesce(lower(getvariable('id_column')), 'id')))
FROM input_rows;
