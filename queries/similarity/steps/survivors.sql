-- A node is kept unless a better neighbour is. Verdicts spread from the nodes that have no better
-- neighbour; `waiting` counts those whose verdict has not come yet. The `unnest` keeps the filter
-- out of the join, which then stays a look-up by key.
-- Reads:  links(better, worse), whole
-- Makes:  fates(node, kept), for the nodes that have a link
CREATE OR REPLACE TABLE fates AS
WITH RECURSIVE fate (node, waiting, kept) USING KEY (node) AS (
    SELECT node, sum(waits)::BIGINT, if(sum(waits) = 0, true, NULL)
    FROM (SELECT worse AS node, 1 AS waits FROM links UNION ALL SELECT better, 0 FROM links)
    GROUP BY node
    UNION ALL
    SELECT
        worse,
        any_value(waiting) - count(*),
        CASE WHEN bool_or(beaten) THEN false WHEN any_value(waiting) = count(*) THEN true END
    FROM (
        SELECT worse, decided.kept AS beaten, told.waiting, unnest([told.kept]) AS kept
        FROM fate AS decided
        JOIN links ON better = decided.node
        JOIN recurring.fate AS told ON told.node = worse
        WHERE decided.kept IS NOT NULL
    )
    WHERE kept IS NULL
    GROUP BY worse
)
SELECT node, kept FROM fate;

-- Reads:  links(better, worse), split by worse
--         fates(node, kept), whole
-- Makes:  beaten_nodes(node, beaten_by), the best kept neighbour of each node that is not kept
CREATE OR REPLACE TABLE beaten_nodes AS
SELECT worse AS node, min(better) AS beaten_by
FROM links JOIN fates ON fates.node = better
WHERE kept
GROUP BY worse;

-- Records are named by their preference here.
-- Reads:  members(record, preference, set_id, alike), split anyhow
--         components(set_id, node, root), whole
--         fates(node), whole
--         beaten_nodes(node, beaten_by), whole
-- Makes:  verdicts(record, representative, duplicate_of)
CREATE OR REPLACE TABLE verdicts AS
SELECT
    record,
    if(alike OR kept IS NOT NULL, root, preference) AS representative,
    coalesce(beaten_by, if(alike, nullif(node, preference), NULL)) AS duplicate_of
FROM members
LEFT JOIN components USING (set_id)
LEFT JOIN fates USING (node)
LEFT JOIN beaten_nodes USING (node);
