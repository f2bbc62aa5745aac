SELECT a.id AS left_id, b.id AS right_id, similarity
FROM pairs
JOIN ids AS a ON a.record = left_row
JOIN ids AS b ON b.record = right_row;
