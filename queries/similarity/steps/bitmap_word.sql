-- One of the `words` words, of 126 bits each, into which a set is OR-ed.
CREATE OR REPLACE TEMP MACRO bitmap_word(ranks, word, words) AS
    coalesce(list_bit_or(list_transform(
        if(words = 1, ranks, list_filter(ranks, lambda r: r % words = word - 1)),
        lambda r: 1::HUGEINT << (r // words % 126)
    )), 0);

-- Bits are summed as floats, which is exact here and spares the check for overflow.
CREATE OR REPLACE TEMP MACRO common_in(a, b, word) AS bit_count(a[word] & b[word])::FLOAT;
