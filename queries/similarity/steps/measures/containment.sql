-- Containment of the left set in the right one: the shared tokens over the left size.
-- Variables: p / q, the threshold t as an exact fraction.
CREATE OR REPLACE TEMP MACRO numerator(shared, l, r) AS shared::BIGINT;
CREATE OR REPLACE TEMP MACRO denominator(shared, l, r) AS l::BIGINT;
CREATE OR REPLACE TEMP MACRO similarity(shared, l, r) AS shared / l;

-- A match shares t of the left size.
CREATE OR REPLACE TEMP MACRO share_as_larger(n, is_left) AS
    if(is_left, n * (getvariable('p') / getvariable('q')), 0);
CREATE OR REPLACE TEMP MACRO share_as_smaller(n, is_left) AS share_as_larger(n, is_left);
