-- The graph of matches. The records of a set all have the same neighbours, so a set is one node,
-- named by the preference of its best record: the lower, the better. They match each other too
-- (`alike`), unless their private tokens keep them apart.
-- Reads:  sets(set_id, size, tokens, records), split anyhow
-- Makes:  set_records(record, set_id, alike)
CREATE OR REPLACE VIEW set_records AS
SELECT unnest(records) AS record, set_id, reaches(weight_of(tokens), size, size) AS alike FROM sets;

-- Reads:  preferences(record, preference), split by record
--         set_records(record, set_id, alike), split by record
-- Makes:  members(record, preference, set_id, alike), with NULLs for a record that is in no set
CREATE OR REPLACE TABLE members AS
FROM preferences LEFT JOIN set_records USING (record);

-- Reads:  members(preference, set_id), split by set_id
-- Makes:  nodes(set_id, node)
CREATE OR REPLACE TABLE nodes AS
SELECT set_id, min(preference) AS node FROM members WHERE set_id IS NOT NULL GROUP BY set_id;

-- Reads:  matches(larger, smaller), split anyhow
--         nodes(set_id, node), whole
-- Makes:  links(better, worse)
CREATE OR REPLACE TABLE links AS
SELECT least(a.node, b.node) AS better, greatest(a.node, b.node) AS worse
FROM matches
JOIN nodes AS a ON a.set_id = larger
JOIN nodes AS b ON b.set_id = smaller
WHERE larger <> smaller;

-- Reads:  links(better, worse), split anyhow
-- Makes:  open_links(better, worse), those between components that are not merged yet
CREATE OR REPLACE TABLE open_links AS FROM links;

-- Reads:  nodes(set_id, node), split anyhow
-- Makes:  components(set_id, node, root)
CREATE OR REPLACE TABLE components AS SELECT set_id, node, node AS root FROM nodes;
