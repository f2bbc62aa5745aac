-- One round of connected components: each root hooks on to its best neighbour, and the trees that
-- form become one node each. Two rounds at least halve the number of unfinished components.
-- Reads:  open_links(better, worse), split by worse
-- Makes:  hooks(child, parent)
CREATE OR REPLACE TABLE hooks AS
SELECT worse AS child, min(better) AS parent FROM open_links GROUP BY worse;

-- Reads:  hooks(child, parent), whole
-- Makes:  new_roots(old_root, new_root)
CREATE OR REPLACE TABLE new_roots AS
WITH RECURSIVE trees (old_root, new_root) AS (
    SELECT child, parent FROM hooks WHERE parent NOT IN (SELECT child FROM hooks)
    UNION ALL
    SELECT child, new_root FROM trees JOIN hooks ON parent = old_root
)
FROM trees;

-- Reads:  components(set_id, node, root), split anyhow
--         new_roots(old_root, new_root), whole
-- Makes:  components(set_id, node, root)
CREATE OR REPLACE TABLE components AS
SELECT set_id, node, coalesce(new_root, root) AS root
FROM components LEFT JOIN new_roots ON old_root = root;

-- Reads:  open_links(better, worse), split anyhow
--         new_roots(old_root, new_root), whole
-- Makes:  open_links(better, worse)
CREATE OR REPLACE TABLE open_links AS
SELECT DISTINCT least(one, other) AS better, greatest(one, other) AS worse
FROM (
    SELECT coalesce(a.new_root, better) AS one, b.new_root AS other
    FROM open_links
    LEFT JOIN new_roots AS a ON a.old_root = better
    JOIN new_roots AS b ON b.old_root = worse
)
WHERE one <> other;
