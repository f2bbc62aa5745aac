-- Cosine similarity: the shared tokens over the geometric mean of the two sizes.
-- It is compared by its square, which is a ratio of integers.
-- Variables: p / q, the square of the threshold t as an exact fraction.
CREATE OR REPLACE TEMP MACRO numerator(shared, l, r) AS shared::HUGEINT * shared;
CREATE OR REPLACE TEMP MACRO denominator(shared, l, r) AS l::HUGEINT * r;
CREATE OR REPLACE TEMP MACRO similarity(shared, l, r) AS
    sqrt(shared::DOUBLE * shared / (l::DOUBLE * r));

-- A match shares t * sqrt(larger * smaller). Over the sizes that can match at all, that root is
-- at least its chord, (t * larger + smaller) / (1 + t).
CREATE OR REPLACE TEMP MACRO cosine_threshold() AS sqrt(getvariable('p') / getvariable('q'));
CREATE OR REPLACE TEMP MACRO share_as_smaller(n, is_left) AS
    n * (cosine_threshold() / (1 + cosine_threshold()));
CREATE OR REPLACE TEMP MACRO share_as_larger(n, is_left) AS
    cosine_threshold() * share_as_smaller(n, is_left);
