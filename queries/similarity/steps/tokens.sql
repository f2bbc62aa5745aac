-- Ways to cut a text into tokens.
-- A macro computes its argument anew at each use, so give it a column, not an expression.
-- Variables: keep_case, fold_accents.

-- NFC, with ligatures, full-width letters and typographic quotes and dashes as they are typed, and
-- without soft hyphens and zero-width spaces.
SET VARIABLE typeset = (
    SELECT {
        fancy: string_agg(chr(c::INT + 65248), '' ORDER BY c) || '‘’“”‐‑–—' || chr(173) || chr(8203),
        plain: string_agg(chr(c::INT), '' ORDER BY c) || $$''""----$$
    }
    FROM range(33, 127) AS ascii (c)
);
CREATE OR REPLACE TEMP MACRO composed(txt) AS
    nfc_normalize(if(NOT regexp_matches(txt, '[ﬀ-ﬄ！-～‘’“”‐‑–—\x{AD}\x{200B}]'), txt, translate(
        replace(replace(replace(replace(replace(
            txt, 'ﬀ', 'ff'), 'ﬁ', 'fi'), 'ﬂ', 'fl'), 'ﬃ', 'ffi'), 'ﬄ', 'ffl'),
        getvariable('typeset').fancy, getvariable('typeset').plain
    )));

CREATE OR REPLACE TEMP MACRO case_folded(txt) AS
    if(getvariable('keep_case'), txt,
       replace(replace(replace(replace(lower(txt), 'ß', 'ss'), 'ς', 'σ'), 'ſ', 's'), 'µ', 'μ'));

-- A stroke is no combining mark, so `strip_accents` leaves it.
CREATE OR REPLACE TEMP MACRO accents_folded(txt) AS
    if(getvariable('fold_accents'), translate(strip_accents(txt), 'øØłŁđĐħĦı', 'oOlLdDhHi'), txt);

-- ASCII text, which has a byte a character, needs only its letter case folded. Letters below the
-- combining marks are composed already.
CREATE OR REPLACE TEMP MACRO normalised(txt) AS
    if(strlen(txt) = length(txt),
       if(getvariable('keep_case'), txt, lower(txt)),
       accents_folded(case_folded(
           if(regexp_matches(txt, '[\x{AD}\x{300}-\x{10FFFF}]'), composed(txt), txt)
       )));

CREATE OR REPLACE TEMP MACRO pieces(txt, separator) AS
    list_filter(string_split(txt, separator), lambda piece: piece <> '');

-- Runs of letters, digits and marks. Chinese and Japanese set no spaces, so there, as in Unicode's
-- word boundaries, each ideograph or hiragana is a word.
CREATE OR REPLACE TEMP MACRO words(txt) AS
    pieces(regexp_replace(
        if(strlen(txt) = length(txt), txt, regexp_replace(txt, '[\p{Han}\p{Hiragana}]', ' \0 ', 'g')),
        '[^\pL\pN\pM\p{Han}\p{Hiragana} ]+', ' ', 'g'
    ), ' ');

CREATE OR REPLACE TEMP MACRO whitespace(txt) AS
    pieces(regexp_replace(txt, '[\t-\r\x{85}]|[^\PZ ]', ' ', 'g'), ' ');

CREATE OR REPLACE TEMP MACRO split_at(txt, separator) AS
    list_filter(
        list_transform(string_split(txt, separator), lambda piece: trim(piece)),
        lambda piece: piece <> ''
    );

CREATE OR REPLACE TEMP MACRO single_spaced(txt) AS
    trim(regexp_replace(txt, '[\s\pZ]{2,}|[^\S ]|[^\PZ ]', ' ', 'g'));

-- Every run of n characters; a shorter text is one token. `substr` counts from the start each
-- time, so a long text is cut by n passes instead.
CREATE OR REPLACE TEMP MACRO qgrams(txt, n) AS
    CASE
        WHEN txt = '' THEN []
        WHEN length(txt) <= n THEN [txt]
        WHEN length(txt) <= 300
            THEN list_transform(range(1, length(txt) - n + 2), lambda i: substr(txt, i, n))
        ELSE flatten(list_transform(
            range(1, n + 1), lambda i: regexp_extract_all(substr(txt, i), '.{' || n || '}')
        ))
    END;

-- Tokens of different blocks differ, which makes the block a part of every join key.
-- The block is in hexadecimal.
CREATE OR REPLACE TEMP MACRO within_block(token_list, block) AS
    if(block IS NULL, [], list_transform(token_list, lambda token: block || ':' || token));
