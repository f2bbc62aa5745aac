-- For the algorithms that count a pair's overlap in parts.
-- Reads:  parts(larger, smaller, larger_side, larger_size, smaller_size, shared), split by larger, smaller
-- Makes:  meetings(larger, smaller)
CREATE OR REPLACE VIEW meetings AS
SELECT larger, smaller
FROM parts
GROUP BY larger, smaller, larger_side, larger_size, smaller_size
HAVING pair_reaches(sum(shared), larger_side, larger_size, smaller_size);
