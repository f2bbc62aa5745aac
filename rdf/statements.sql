-- Splits lines of N-Triples and N-Quads into tokens, which are terms as they were written.
--
-- It expects single spaces between terms, as nearly all writers put them. Any other line gives a
-- token that is not well formed, and the loader then has its whole file rewritten.

CREATE TABLE statements (document INTEGER, g VARCHAR, s VARCHAR, p VARCHAR, o VARCHAR);

-- A blank node's label means nothing outside its document.
CREATE MACRO scoped(token_, document_) AS
if(starts_with(token_, '_:'), '_:f' || document_ || '_' || token_[3:], token_);

CREATE MACRO statements_of(file_, document_, graph_, has_graphs_) AS TABLE
WITH lines AS (
    SELECT line, split_part(line, ' ', 1) AS s, split_part(line, ' ', 2) AS p
    FROM read_csv(
        file_, columns = {'line': 'VARCHAR'}, delim = E'\x1f', quote = '', escape = '',
        header = false, auto_detect = false, hive_partitioning = false, compression = 'none',
        max_line_size = 16000000, buffer_size = 16000000
    )
    WHERE NOT starts_with(line, '#')
),
ends AS (
    SELECT s, p, if(
        ends_with(line, ' .') AND starts_with(p, '<') AND NOT starts_with(s, '"'),
        decode(encode(line)[strlen(s) + strlen(p) + 3:-3]), ''  -- bytes slice faster than text
    ) AS rest
    FROM lines
),
graphs_found AS (
    SELECT *, if(has_graphs_, regexp_extract(rest, ' [<_][^ "]*$'), '') AS g FROM ends
)
SELECT
    document_,
    if(g = '', graph_, scoped(g[2:], document_)),
    scoped(s, document_),
    p,
    scoped(if(g = '', rest, rest[:-length(g) - 1]), document_)
FROM graphs_found;

-- https://www.w3.org/TR/n-quads/#sec-grammar, where an IRI may escape only what is not ASCII.
CREATE MACRO well_formed(token_) AS regexp_full_match(token_, replace(replace(replace(replace(replace(
    'IRI|_:f[0-9]+_[LETTER](?:[LETTER.MARK]*[LETTERMARK])?'
    || '|"(?:[^"\\]|\\[tbnrf"''\\]|\\(?:u|U0000)00[0-9A-Fa-f]{2}|ESCAPE)*"'
    || '(?:\^\^IRI|@[a-zA-Z]+(?:-[a-zA-Z0-9]+)*)?',
    'IRI', '<[A-Za-z][A-Za-z0-9+.-]*:(?:[^\x00-\x20<>"{}|^`\\]|ESCAPE)*>'),
    'ESCAPE', '\\(?:u|U0000)(?i:00[A-F]HEX|0[1-9A-F]HEX{2}|[1-9A-CEF]HEX{3}|D[0-7]HEX{2})'
        || '|\\U00(?i:0[1-9A-F]|10)HEX{4}'),
    'HEX', '[0-9A-Fa-f]'),
    'LETTER', 'A-Za-z0-9_\x{C0}-\x{D6}\x{D8}-\x{F6}\x{F8}-\x{2FF}\x{370}-\x{37D}\x{37F}-\x{1FFF}'
        || '\x{200C}\x{200D}\x{2070}-\x{218F}\x{2C00}-\x{2FEF}\x{3001}-\x{D7FF}\x{F900}-\x{FDCF}'
        || '\x{FDF0}-\x{FFFD}\x{10000}-\x{EFFFF}'),
    'MARK', '\-\x{B7}\x{300}-\x{36F}\x{203F}\x{2040}'
));

CREATE MACRO unescaped(text_) AS if(NOT contains(text_, '\'), text_, array_to_string(list_transform(
    regexp_extract_all(text_, '\\u.{4}|\\U.{8}|\\.|[^\\]+'),
    lambda piece: CASE
        WHEN NOT starts_with(piece, '\') THEN piece
        WHEN length(piece) > 2 THEN chr(('0x' || piece[3:])::INTEGER)
        ELSE translate(piece[2], 'tbnrf', E'\t\b\n\r\f')
    END
), ''));
