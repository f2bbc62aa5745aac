-- What follows from any measure. The test for a match is in integers. The filters rest on
--     shared tokens >= share_as_larger(one size) + share_as_smaller(the other size),
-- which is linear and in floats, so each is rounded towards keeping a pair.
-- Variables: p, q; two_sided, whether sets of side 0 (left) pair with sets of side 1 (right).
CREATE OR REPLACE TEMP MACRO reaches(shared, l, r) AS
    numerator(shared, l, r) * getvariable('q') >= getvariable('p') * denominator(shared, l, r);

CREATE OR REPLACE TEMP MACRO lowered(bound) AS bound - abs(bound) * 1e-6 - 1e-3;

-- The fewest tokens that a set shares with a match that is no smaller than itself.
CREATE OR REPLACE TEMP MACRO least_shared_as_smaller(n, s) AS
    greatest(1, ceil(lowered(share_as_smaller(n, s = 0) + share_as_larger(n, s <> 0))))::BIGINT;

-- The fewest that it shares with any match, which is also the size of its smallest match.
CREATE OR REPLACE TEMP MACRO least_shared(n, s) AS
    greatest(1, ceil(lowered(
        share_as_larger(n, s = 0) / (1 + 1e-12 - share_as_smaller(1, s <> 0))
    )))::BIGINT;

-- The fewest that a pair of these sizes shares, if it matches.
CREATE OR REPLACE TEMP MACRO needed(larger_side, larger_size, smaller_size) AS
    greatest(1, ceil(lowered(
        share_as_larger(larger_size, larger_side = 0)
            + share_as_smaller(smaller_size, larger_side <> 0)
    )))::INTEGER;

-- The side on which a set finds its matches.
CREATE OR REPLACE TEMP MACRO other_side(s) AS if(getvariable('two_sided'), 1 - s, s);

-- Pairs are found as (larger, smaller); in a two-sided join the larger may be the right one.
CREATE OR REPLACE TEMP MACRO of_left(larger_side, of_larger, of_smaller) AS
    if(getvariable('two_sided') AND larger_side = 1, of_smaller, of_larger);

CREATE OR REPLACE TEMP MACRO pair_reaches(shared, larger_side, larger_size, smaller_size) AS
    reaches(
        shared,
        of_left(larger_side, larger_size, smaller_size),
        of_left(larger_side, smaller_size, larger_size)
    );
