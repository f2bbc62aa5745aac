-- Jaccard similarity: the shared tokens over all tokens of the two sets.
-- Variables: p / q, the threshold t as an exact fraction.
CREATE OR REPLACE TEMP MACRO numerator(shared, l, r) AS shared::BIGINT;
CREATE OR REPLACE TEMP MACRO denominator(shared, l, r) AS l::BIGINT + r - shared;
CREATE OR REPLACE TEMP MACRO similarity(shared, l, r) AS shared / denominator(shared, l, r);

-- A match shares t / (1 + t) of the sum of the sizes.
CREATE OR REPLACE TEMP MACRO share_as_larger(n, is_left) AS
    n * (getvariable('p') / (getvariable('p') + getvariable('q')));
CREATE OR REPLACE TEMP MACRO share_as_smaller(n, is_left) AS share_as_larger(n, is_left);
