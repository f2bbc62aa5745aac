-- Reads:  misses
FROM misses;
