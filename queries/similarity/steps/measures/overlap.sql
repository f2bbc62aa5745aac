-- Overlap: the number of shared tokens.
-- Variables: p / q, the threshold, with q = 1.
CREATE OR REPLACE TEMP MACRO numerator(shared, l, r) AS shared::BIGINT;
CREATE OR REPLACE TEMP MACRO denominator(shared, l, r) AS 1::BIGINT;
CREATE OR REPLACE TEMP MACRO similarity(shared, l, r) AS shared::BIGINT;

-- A match shares the threshold, whatever the sizes.
CREATE OR REPLACE TEMP MACRO share_as_larger(n, is_left) AS getvariable('p')::DOUBLE;
CREATE OR REPLACE TEMP MACRO share_as_smaller(n, is_left) AS 0::DOUBLE;
