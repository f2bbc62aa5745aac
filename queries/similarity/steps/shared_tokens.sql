-- Searching one list for each token of the other is quadratic, but far quicker on short lists.
CREATE OR REPLACE TEMP MACRO shared_tokens(a, b) AS
    if(len(b) <= 200,
       weight_of(list_filter(b, lambda token: list_contains(a, token))),
       weight_of(list_intersect(a, b)));
