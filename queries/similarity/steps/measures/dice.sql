-- Dice similarity: the shared tokens over the mean of the two sizes.
-- Variables: p / q, the threshold t as an exact fraction.
CREATE OR REPLACE TEMP MACRO numerator(shared, l, r) AS 2 * shared::BIGINT;
CREATE OR REPLACE TEMP MACRO denominator(shared, l, r) AS l::BIGINT + r;
CREATE OR REPLACE TEMP MACRO similarity(shared, l, r) AS 2 * shared / denominator(shared, l, r);

-- A match shares t / 2 of the sum of the sizes.
CREATE OR REPLACE TEMP MACRO share_as_larger(n, is_left) AS
    n * (getvariable('p') / getvariable('q') / 2);
CREATE OR REPLACE TEMP MACRO share_as_smaller(n, is_left) AS share_as_larger(n, is_left);
