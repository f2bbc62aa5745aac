"""Random datasets and queries, small enough that their patterns often match.

Literals are canonical, because pyoxigraph's store rewrites others.
"""

PROLOGUE = "PREFIX : <http://e/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\n"
NODES = [f":n{n}" for n in range(6)]
NUMBERS = ["0", "1", "2", "-3", "10", "1.5", "-0.25", "2.5e0"]
STRINGS = ['""', '"a"', '"ab"', '"B"', '"é b"', '"a"@en', '"ab"@en', '"a"@fr']
OTHERS = [
    "true",
    "false",
    '"2020-01-02T03:04:05Z"^^xsd:dateTime',
    '"2021-06-30T00:00:00Z"^^xsd:dateTime',
]
TERMS = NODES + NUMBERS + STRINGS + OTHERS
# Each predicate's objects. Some have one kind, so that the compiler can specialise.
RANGES = {
    ":p": NODES,
    ":q": [*NODES, "_:x", "_:y"],
    ":int": NUMBERS[:5],
    ":num": NUMBERS,
    ":name": STRINGS[:5],
    ":text": STRINGS,
    ":any": TERMS,
    "a": [":C", ":D"],
}
SINGLE_VALUED = [":int", ":name", "a"]
VARIABLES = ["?a", "?b", "?c", "?d"]
_UNARY = """STR LANG DATATYPE isIRI isBlank isLiteral isNumeric STRLEN UCASE LCASE ABS CEIL FLOOR
    YEAR xsd:integer xsd:double ENCODE_FOR_URI ! -"""
_BINARY = "sameTerm CONTAINS STRSTARTS STRENDS STRBEFORE STRAFTER CONCAT COALESCE"


def dataset(random):
    def graph(share):
        return " ".join(
            f"{subject} {predicate} {value} ."
            for subject in NODES
            for predicate, values in RANGES.items()
            for value in random.sample(values, 1 if predicate in SINGLE_VALUED else 2)
            if random.random() < share
        )

    ring = " ".join(f"{a} :ring {b} ." for a, b in zip(NODES, NODES[1:] + NODES[:1], strict=True))
    named = " ".join(f"{name} {{ {ring} {graph(0.25)} }}" for name in (":g", ":n0"))
    return f"{PROLOGUE} {ring} {graph(0.6)} _:x :p :n1 . {named}"


class Queries:
    def __init__(self, random):
        self._random = random
        self._pick = random.choice
        self._serial = 0

    def query(self):
        return PROLOGUE + self._select(2, VARIABLES)

    def _chance(self, share):
        return self._random.random() < share

    def _new(self):
        self._serial += 1
        return f"?v{self._serial}"

    def _select(self, depth, variables):
        group, some = self._group(depth, variables), self._random.sample(variables, 2)
        if self._chance(0.25):
            keys = " ".join(some[: self._pick([0, 1, 1, 2])])
            name = self._pick(["COUNT(*)", f"COUNT({some[1]})", f"COUNT(DISTINCT {some[1]})"])
            grouping = f"GROUP BY {keys}" if keys else ""
            return f"SELECT {keys} ({name} AS {self._new()}) {group} {grouping}"
        projection = self._pick(["*", "*", " ".join(some), some[0]])
        return f"SELECT {self._pick(['', '', 'DISTINCT'])} {projection} {group}"

    def _group(self, depth, variables, in_graph=False, in_exists=False):
        def inner(**changes):
            where = {"in_graph": in_graph, "in_exists": in_exists} | changes
            return self._group(depth - 1, variables, **where)

        def bind():
            nonlocal variables
            expression, variables = self._expression(2, variables), [*variables, self._new()]
            return f"BIND({expression} AS {variables[-1]})"

        makers = [
            lambda: self._triple(variables),
            lambda: self._triple(variables),
            lambda: f"FILTER({self._test(1, variables)})",
            lambda: f"FILTER({self._pick(variables)} {self._pick('=<')} {self._pick(variables)})",
        ]
        # Engines disagree on the rest under GRAPH and EXISTS; the W3C's tests cover them there.
        plain = not in_graph and not in_exists
        if plain:
            makers += [bind, lambda: self._values(variables)]
            makers += [lambda: f"{self._end(variables)} {self._path(2)} {self._end(variables)} ."]
        if depth:
            makers += [lambda: f"{inner()} UNION {inner()}"]
        if depth and not in_exists:
            makers += [lambda: f"OPTIONAL {inner()}"] * 2
            makers += [
                inner,
                lambda: f"FILTER {self._pick(['', 'NOT'])} EXISTS {inner(in_exists=True)}",
            ]
        if depth and plain:
            makers += [
                lambda: f"MINUS {inner()}",
                lambda: f"{{ {self._select(depth - 1, variables)} }}",
                lambda: f"GRAPH {self._pick([':g', '?g'])} {inner(in_graph=True)}",
                lambda: f"FILTER(BOUND(?c) && EXISTS {inner(in_exists=True)} || isIRI(?b))",
            ]
        parts = [self._triple(variables)]
        parts += (self._pick(makers)() for _ in range(self._random.randint(0, depth + 1)))
        return f"{{ {' '.join(parts)} }}"

    def _end(self, variables):
        return self._pick(variables[:2] if self._chance(0.8) else NODES)

    def _triple(self, variables):
        predicate = self._pick([*RANGES, ":p", ":q"])
        value = self._pick(variables[1:] if self._chance(0.85) else RANGES[predicate][:6])
        return f"{self._end(variables)} {'?p' if self._chance(0.08) else predicate} {value} ."

    def _values(self, variables):
        names = self._random.sample(variables[:4], self._pick([1, 2]))
        choices = [*NODES, *NODES, "UNDEF", "UNDEF", "1", '"a"']
        rows = (" ".join(self._pick(choices) for _ in names) for _ in range(self._pick([1, 2, 4])))
        return f"VALUES ({' '.join(names)}) {{ {' '.join(f'({row})' for row in rows)} }}"

    def _path(self, depth):
        """Always repeated, where engines agree that each pair of ends counts once."""

        def link():
            return self._pick([":p", ":q", "^:p", "!(:p|:any)", self._path(0)])

        body = self._pick([link(), f"{link()}/{link()}", f"{link()}|{link()}"]) if depth else ":p"
        return f"({body}){self._pick('*+?')}"

    def _test(self, depth, variables):
        def operand():
            return self._expression(self._pick([0, 0, depth]), variables)

        def test():
            return self._test(depth - 1, variables)

        makers = [
            lambda: f"{self._pick(variables)} {self._pick(['=', '!='])} {operand()}",
            lambda: f"{operand()} {self._pick(['=', '!='])} {operand()}",
            # pyoxigraph takes `<iri> < <iri>` for false, and not for an error.
            lambda: f"{operand()} {self._pick('<>')} {self._pick(NUMBERS + STRINGS[:5])}",
            lambda: f"{self._pick(['', '!'])}BOUND({self._pick(variables)})",
            lambda: f"{operand()} {self._pick(['', 'NOT'])} IN ({operand()}, {operand()})",
        ]
        if depth:
            makers += [
                lambda: f"{test()} {self._pick(['&&', '||'])} {test()}",
                lambda: f"!({test()})",
            ]
        return f"({self._pick(makers)()})"

    def _expression(self, depth, variables):
        def operand():
            return self._expression(depth - 1, variables)

        if not depth:
            return self._pick(variables if self._chance(0.7) else TERMS)
        return self._pick(
            [
                operand,
                lambda: f"({self._pick(_UNARY.split())}({operand()}))",
                lambda: f"{self._pick(_BINARY.split())}({operand()}, {operand()})",
                lambda: f"({operand()} {self._pick('+-*')} {operand()})",
                lambda: f"IF({self._test(0, variables)}, {operand()}, {operand()})",
            ]
        )()
