-- Reads:  source_rows, misses
SELECT total, total - miss AS matched, miss, if(total = 0, 1, matched / total) AS matched_fraction
FROM (SELECT count(*) AS total FROM source_rows), (SELECT count(*) AS miss FROM misses);
