-- A set's 126 bits in two halves, since Parquet is slow to decode a wider number.
-- Reads:  distinct_sets(side, size, tokens, records), split anyhow
-- Makes:  sets_with_bits(side, size, tokens, records, low_bits, high_bits)
CREATE OR REPLACE VIEW sets_with_bits AS
SELECT
    side, size, tokens, records,
    (bitmap & 9223372036854775807)::BIGINT AS low_bits, (bitmap >> 63)::BIGINT AS high_bits
FROM (SELECT *, bitmap_word(tokens, 1, 1) AS bitmap FROM distinct_sets);
