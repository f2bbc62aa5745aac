-- Direction, loops and repeats play no part in graphlets.
-- Reads:  numbered_edges(source, target), whole
-- Makes:  links(low, high)
CREATE TABLE links AS
SELECT DISTINCT least(source, target) AS low, greatest(source, target) AS high
FROM numbered_edges
WHERE source <> target;

-- Reads:  links(low, high), whole
-- Makes:  degrees(vertex, degree)
CREATE TABLE degrees AS
SELECT vertex, count(*) AS degree
FROM (SELECT unnest([low, high]) AS vertex FROM links)
GROUP BY vertex;

-- Each link points at its end of higher degree, so no vertex keeps many (Chiba and Nishizeki 1985).
-- Reads:  links(low, high), split anyhow
--         degrees(vertex, degree), whole
-- Makes:  upward(source, target)
CREATE TABLE upward AS
SELECT
    if(at_low.degree <= at_high.degree, low, high) AS source,
    if(at_low.degree <= at_high.degree, high, low) AS target
FROM links
JOIN degrees AS at_low ON at_low.vertex = low
JOIN degrees AS at_high ON at_high.vertex = high;

WITH closed AS (
    SELECT count(*) AS triangles
    FROM upward AS first_side
    JOIN upward AS second_side ON second_side.source = first_side.target
    SEMI JOIN upward AS third_side
        ON third_side.source = first_side.source AND third_side.target = second_side.target
),
all_wedges AS (
    SELECT coalesce(sum(degree * (degree - 1) // 2), 0) AS wedges FROM degrees
)
SELECT
    triangles,
    wedges - 3 * triangles AS open_wedges,
    triangles / nullif(triangles + open_wedges, 0) AS concentration
FROM closed, all_wedges;
