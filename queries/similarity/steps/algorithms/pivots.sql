-- Jaccard distance is a metric. So if two sets match, each is within 1 - t of the boundary between
-- its own nearest pivot and the other's. A pivot is a set's `size` and `tokens`.
CREATE OR REPLACE TEMP MACRO distances(n, ranks, pivots) AS
    list_transform(pivots, lambda each: 1 - similarity(shared_tokens(each.tokens, ranks), n, each.size));

CREATE OR REPLACE TEMP MACRO nearest(to_pivots) AS list_position(to_pivots, list_min(to_pivots));

CREATE OR REPLACE TEMP MACRO within_reach(to_pivots, least_distance) AS
    list_filter(
        range(1, len(to_pivots) + 1),
        lambda i: (to_pivots[i] - least_distance) / 2 <= 1 - getvariable('p') / getvariable('q') + 1e-9
    );

-- A fixed sample: the sets that come first in a scrambled order.
CREATE OR REPLACE TEMP MACRO sampled(id, n, ranks, how_many) AS
    arg_min({size: n, tokens: ranks}, hash(ranks, id), how_many);
