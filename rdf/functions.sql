-- What SPARQL needs beyond DuckDB's own functions. A query's script holds those that it calls.
--
-- NULL stands for both an unbound variable and an error. A macro that uses an argument twice
-- names it with `invoke`, or the text of nested calls would double at every level.

-- A computed term whose kind is not known until the query runs.
CREATE MACRO rdf_term(kind_, text_, tag_) AS invoke(
    lambda k, x, t: CASE WHEN x IS NOT NULL THEN {'kind': k, 'text': x, 'tag': t} END,
    kind_::VARCHAR, text_::VARCHAR, tag_::VARCHAR
);

-- The first key of ORDER BY.
CREATE MACRO kind_rank(kind_) AS CASE kind_
    WHEN 'blank' THEN 1
    WHEN 'iri' THEN 2
    WHEN 'integer' THEN 3 WHEN 'decimal' THEN 3 WHEN 'float' THEN 3 WHEN 'double' THEN 3
    WHEN 'boolean' THEN 4
    WHEN 'dateTime' THEN 5
    WHEN 'date' THEN 6
    WHEN 'string' THEN 7 WHEN 'lang' THEN 7 WHEN 'other' THEN 7
END;

-- The time zone of a date or dateTime as written, or ''.
CREATE MACRO xsd_zone(text_) AS regexp_extract(text_, 'Z$|[+-]\d\d:\d\d$');

CREATE MACRO xsd_zone_minutes(text_) AS invoke(
    lambda z: CASE
        WHEN z = 'Z' THEN 0
        WHEN z <> '' THEN (z[1] || '1')::INTEGER * (z[2:3]::INTEGER * 60 + z[5:6]::INTEGER)
    END,
    xsd_zone(text_)
);

-- The day and time on the clock, whatever the zone.
CREATE MACRO xsd_local(text_) AS
TRY_CAST(regexp_replace(text_, 'Z$|[+-]\d\d:\d\d$', '') AS TIMESTAMP);

-- The moment in UTC, which is also the zone of a value that names none.
CREATE MACRO xsd_instant(text_) AS invoke(
    lambda w: TRY(xsd_local(w) - to_minutes(coalesce(xsd_zone_minutes(w), 0))),
    text_
);

-- Seconds from one date to another. A date without a zone has no order with a zoned date that
-- starts within 14 hours of it.
CREATE MACRO xsd_date_gap(first_, second_) AS invoke(
    lambda gap, alike: CASE WHEN alike OR abs(gap) > 14 * 3600 THEN gap END,
    epoch(xsd_instant(first_)) - epoch(xsd_instant(second_)),
    (xsd_zone(first_) = '') = (xsd_zone(second_) = '')
);

CREATE MACRO xsd_zone_duration(text_) AS invoke(
    lambda m: CASE WHEN m = 0 THEN 'PT0S' WHEN m <> 0 THEN concat(
        if(m < 0, '-PT', 'PT'), nullif(abs(m) // 60, 0) || 'H', nullif(abs(m) % 60, 0) || 'M'
    ) END,
    xsd_zone_minutes(text_)
);

-- The second key of ORDER BY: a number for each term that has a value. NULL for other terms.
CREATE MACRO rough_value(kind_, text_) AS invoke(
    lambda k, x: CASE
        WHEN k IN ('integer', 'decimal', 'double') THEN TRY_CAST(x AS DOUBLE)
        WHEN k = 'float' THEN TRY_CAST(x AS FLOAT)::DOUBLE
        WHEN k = 'boolean' THEN (x IN ('true', '1'))::DOUBLE
        WHEN k IN ('dateTime', 'date') THEN epoch(xsd_instant(x))
    END,
    kind_, text_
);

-- The third key, which parts values that round to one double: whole part, then fraction.
CREATE MACRO exact_value(kind_, text_) AS invoke(
    lambda k, x: CASE
        WHEN k = 'integer' THEN [TRY_CAST(x AS HUGEINT), 0]
        WHEN k IN ('decimal', 'float', 'double') THEN [
            trunc(TRY_CAST(x AS DECIMAL(38, 18)))::HUGEINT,
            TRY_CAST(replace((TRY_CAST(x AS DECIMAL(38, 18)) % 1)::VARCHAR, '.', '') AS HUGEINT)
        ]
        WHEN k IN ('dateTime', 'date') THEN [epoch_us(xsd_instant(x))::HUGEINT]
    END,
    kind_, text_
);

-- Equal terms have equal keys, so a join on `=` can hash them.
CREATE MACRO equality_key(kind_, text_) AS
coalesce((TRY_CAST(rough_value(kind_, text_) AS FLOAT) + 0)::VARCHAR, if(
    rough_value(kind_, text_) IS NULL, text_, 'beyond floats'
));

CREATE MACRO decimal_text(number_) AS regexp_replace(number_::VARCHAR, '\.?0*$', '');

CREATE MACRO double_text(number_) AS
replace(regexp_replace(number_::VARCHAR, '-?nan', 'NaN'), 'inf', 'INF');

-- A float or double cast to xsd:string: plain digits from a millionth up to a million.
CREATE MACRO double_string(number_) AS invoke(
    lambda n: CASE
        WHEN NOT isfinite(n) THEN double_text(n)
        WHEN abs(n) >= 1e-6 AND abs(n) < 1e-4 THEN decimal_text(n::VARCHAR::DECIMAL(38, 24))
        WHEN n = 0 OR abs(n) BETWEEN 1e-4 AND 1e6 AND abs(n) < 1e6
            THEN regexp_replace(n::VARCHAR, '\.0$', '')
        ELSE if(n < 0, '-', '')
            || regexp_replace(
                regexp_replace(trim(regexp_replace(n::VARCHAR, 'e.*|[-.]', '', 'g'), '0'), '^.$', '\00'),
                '^.', '\0.'
            )
            || 'E' || split_part(format('{:.17e}', n::VARCHAR::DOUBLE * (1 + 4e-16)), 'e', 2)::INTEGER
    END,
    number_
);

-- Decimals have 18 places. DuckDB's own product would have 36, and room for two digits before.
CREATE MACRO decimal_product(first_, second_) AS invoke(
    lambda a, b: TRY(
        trunc(a) * b + (a % 1) * trunc(b) + ((a % 1) * (b % 1))::DECIMAL(38, 18)
    ),
    first_, second_
);

-- DuckDB divides decimals as doubles. This is long division, nine places at a time; where even
-- that overflows, a double's 16 digits stand in.
CREATE MACRO decimal_quotient(first_, second_) AS invoke(
    lambda a, b: CASE WHEN b <> 0 THEN coalesce(
        TRY((
            a // b * 1000000000000000000
            + a % b * 1000000000 // b * 1000000000
            + a % b * 1000000000 % b * 1000000000 // b
        )::DECIMAL(38, 0) * 0.000000000000000001),
        TRY_CAST((a / b)::VARCHAR AS DECIMAL(38, 18))
    ) END,
    replace(first_::VARCHAR, '.', '')::HUGEINT, replace(second_::VARCHAR, '.', '')::HUGEINT
);

-- fn:substring counts from 1, and a start before that uses up some of the length.
CREATE MACRO xpath_substring(text_, start_, length_) AS invoke(
    lambda x, s, e: CASE
        WHEN x IS NULL OR e IS NULL THEN NULL
        WHEN isnan(e) OR e <= greatest(s, 1) THEN ''
        ELSE x[least(greatest(s, 1), 2e9)::BIGINT:least(e - 1, 2e9)::BIGINT]
    END,
    text_, floor(start_ + 0.5), floor(start_ + 0.5) + floor(length_ + 0.5)
);

-- One piece of an XPath pattern as RE2 spells it. Their \d, \w and \s differ outside ASCII.
CREATE MACRO re2_piece(piece_, in_class_) AS CASE piece_
    WHEN '\d' THEN '\p{Nd}'
    WHEN '\D' THEN '\P{Nd}'
    WHEN '\w' THEN format(if(in_class_, '{}', '[{}]'), '\p{L}\p{M}\p{N}\p{S}')
    WHEN '\W' THEN format(if(in_class_, '{}', '[{}]'), '\p{P}\p{Z}\p{C}')
    WHEN '\i' THEN format(if(in_class_, '{}', '[{}]'), '\p{L}_:')
    WHEN '\c' THEN format(if(in_class_, '{}', '[{}]'), '\p{L}\p{M}\p{Nd}_:.\-')
    WHEN '\I' THEN '[^\p{L}_:]'
    WHEN '\C' THEN '[^\p{L}\p{M}\p{Nd}_:.\-]'
    ELSE piece_
END;

-- An XPath pattern and its flags, as one RE2 pattern.
CREATE MACRO re2_pattern(pattern_, flags_) AS invoke(
    lambda p, f: CASE
        WHEN NOT regexp_full_match(f, '[smixq]*') THEN NULL
        ELSE coalesce('(?' || nullif(regexp_replace(f, '[xq]', '', 'g'), '') || ')', '') || CASE
            WHEN contains(f, 'q') THEN regexp_escape(p)
            WHEN NOT contains(f, 'q') THEN list_reduce(list_transform(
                regexp_extract_all(p, '(?s)\\.|\[(?:\\.|[^\]\\])*\]|.'),
                lambda piece: CASE
                    WHEN piece LIKE '[%' THEN list_reduce(list_transform(
                        regexp_extract_all(piece, '(?s)\\.|.'), lambda one: re2_piece(one, true)
                    ), lambda so_far, next: so_far || next)
                    WHEN contains(f, 'x') AND regexp_full_match(piece, '\s') THEN ''
                    WHEN piece = '.' AND NOT contains(f, 's') THEN '[^\n\r]'
                    ELSE re2_piece(piece, false)
                END
            ), lambda so_far, next: so_far || next, '')
        END
    END,
    pattern_, flags_
);

-- An XPath replacement as RE2 spells it: \1 for $1. NULL if a $ or a \ stands alone.
CREATE MACRO re2_replacement(replacement_, flags_) AS invoke(
    lambda r, f: CASE
        WHEN contains(f, 'q') THEN replace(r, '\', '\\')
        WHEN regexp_full_match(r, '(?:[^\\$]|\\[\\$]|\$\d)*') THEN list_reduce(list_transform(
            regexp_extract_all(r, '(?s)[\\$]?.'),
            lambda piece: if(piece = '\$', '$', replace(piece, '$', '\'))
        ), lambda so_far, next: so_far || next, '')
    END,
    replacement_, flags_
);

-- Basic filtering, as in RFC 4647.
CREATE MACRO language_matches(tag_, range_) AS invoke(
    lambda t, r: if(r = '*', t <> '', t = r OR starts_with(t, r || '-')),
    lower(tag_), lower(range_)
);

-- A reference resolved against a base, as in RFC 3986. NULL unless the result is an IRI.
CREATE MACRO resolve_iri(reference_, base_) AS invoke(
    lambda r, b: CASE
        WHEN regexp_matches(r, '[\x00-\x20<>"{}|^`\\]') THEN NULL
        WHEN regexp_matches(r, '^[A-Za-z][A-Za-z0-9+.-]*:') THEN r
        WHEN b = '' THEN NULL
        WHEN r = '' OR r LIKE '#%' THEN split_part(b, '#', 1) || r
        WHEN r LIKE '?%' THEN regexp_extract(b, '^[^?#]*') || r
        WHEN r LIKE '//%' THEN regexp_extract(b, '^[^:]*:') || r
        ELSE regexp_extract(b, '^[^:]*:(?://[^/?#]*)?') || list_reduce(
            regexp_extract_all(
                if(r LIKE '/%', '', regexp_extract(b, '^[^:]*:(?://[^/?#]*)?([^?#]*)/', 1) || '/')
                || regexp_replace(regexp_extract(r, '^[^?#]*'), '(^|/)\.\.?$', '\0/'),
                '/?[^/]+|/'
            ),
            lambda path, segment: CASE segment
                WHEN '/.' THEN path
                WHEN '/..' THEN regexp_replace(path, '/[^/]*$', '')
                ELSE path || segment
            END,
            ''
        ) || regexp_extract(r, '[?#].*')
    END,
    reference_, base_
);

-- A term in N-Triples syntax. JSON's escapes are all valid there.
CREATE MACRO ntriples_text(kind_, text_, tag_) AS CASE kind_
    WHEN 'iri' THEN '<' || text_ || '>'
    WHEN 'blank' THEN text_
    WHEN 'string' THEN to_json(text_)::VARCHAR
    WHEN 'lang' THEN to_json(text_)::VARCHAR || '@' || tag_
    ELSE to_json(text_)::VARCHAR || '^^<' || tag_ || '>'
END;

-- A term in the W3C TSV format, where numbers that Turtle can write bare are bare.
CREATE MACRO tsv_text(kind_, text_, tag_) AS CASE
    WHEN tag_ = 'http://www.w3.org/2001/XMLSchema#integer' AND kind_ = 'integer'
        OR kind_ = 'decimal' AND regexp_matches(text_, '\.\d')
        OR kind_ = 'double' AND regexp_matches(text_, '[eE]')
    THEN text_
    ELSE ntriples_text(kind_, text_, tag_)
END;

CREATE MACRO csv_text(text_) AS
if(regexp_matches(text_, '[",\r\n]'), '"' || replace(text_, '"', '""') || '"', text_);

CREATE MACRO json_text(kind_, text_, tag_) AS '{"type":' || CASE kind_
    WHEN 'iri' THEN '"uri"'
    WHEN 'blank' THEN '"bnode"'
    WHEN 'string' THEN '"literal"'
    WHEN 'lang' THEN '"literal","xml:lang":"' || tag_ || '"'
    ELSE '"literal","datatype":' || to_json(tag_)::VARCHAR
END || ',"value":' || to_json(if(kind_ = 'blank', text_[3:], text_))::VARCHAR || '}';

CREATE MACRO xml_escaped(text_) AS CASE
    WHEN regexp_matches(text_, '[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]')
        THEN error('A result holds a control character, which XML cannot. Write JSON or TSV.')
    ELSE replace(replace(replace(replace(replace(
        text_, '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '"', '&quot;'), chr(13), '&#13;')
END;

CREATE MACRO xml_text(kind_, text_, tag_) AS CASE kind_
    WHEN 'iri' THEN '<uri>' || xml_escaped(text_) || '</uri>'
    WHEN 'blank' THEN '<bnode>' || text_[3:] || '</bnode>'
    ELSE CASE kind_
        WHEN 'string' THEN '<literal>'
        WHEN 'lang' THEN '<literal xml:lang="' || tag_ || '">'
        ELSE '<literal datatype="' || xml_escaped(tag_) || '">'
    END || xml_escaped(text_) || '</literal>'
END;
