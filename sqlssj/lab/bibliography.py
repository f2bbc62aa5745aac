"""An endless invented bibliography, as N-Triples lines.

It has the vocabulary of SP2Bench (Schmidt et al. 2009) and the same kinds of skew. It is not that
generator, and its curves are not fitted to DBLP.
"""

from collections.abc import Iterator
from itertools import count, product
from random import Random

FIRST_YEAR = 1940
_FIRST_YEARS_PAPERS = 20
_YEARLY_GROWTH = 1.15
_LARGEST_VENUE = 300
_NEWCOMERS = 0.45  # the share of authorships that are somebody's first
_ERDOES_LAST_YEAR = 1996
_ERDOES_PAPERS, _ERDOES_PROCEEDINGS = 10, 2  # in each year

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_BENCH = "http://localhost/vocabulary/bench/"
_DC = "http://purl.org/dc/elements/1.1/"
_DCTERMS = "http://purl.org/dc/terms/"
_FOAF = "http://xmlns.com/foaf/0.1/"
_SWRC = "http://swrc.ontoware.org/ontology#"
_STRING = "^^<http://www.w3.org/2001/XMLSchema#string>"
_INTEGER = "^^<http://www.w3.org/2001/XMLSchema#integer>"
_PUBLICATIONS = "http://localhost/publications/"
_ERDOES = "<http://localhost/persons/Paul_Erdoes>"

_PREDICATES = {
    name: f"<{namespace}{name}>"
    for namespace, names in {
        _RDF: "type",
        _RDFS: "seeAlso subClassOf",
        _BENCH: "abstract booktitle cdrom",
        _DC: "creator publisher title",
        _DCTERMS: "issued partOf references",
        _FOAF: "homepage name",
        _SWRC: "chapter editor isbn journal month note number pages series volume",
    }.items()
    for name in names.split()
}
# The chance that a document of each class has each optional property.
_CHANCES = {
    "Article": {"pages": 0.93, "homepage": 0.98, "seeAlso": 0.6, "note": 0.03, "cdrom": 0.015,
                "abstract": 0.01, "month": 0.007},
    "Inproceedings": {"pages": 0.95, "homepage": 0.99, "seeAlso": 0.7, "cdrom": 0.015,
                      "abstract": 0.01},
    "Incollection": {"pages": 0.6, "homepage": 0.95, "seeAlso": 0.4, "chapter": 0.1},
    "Journal": {"volume": 0.99, "number": 0.92},
    "Proceedings": {"publisher": 0.97, "isbn": 0.85, "homepage": 0.95, "series": 0.55,
                    "volume": 0.55},
    "Book": {"publisher": 0.99, "isbn": 0.92, "series": 0.5, "volume": 0.45, "homepage": 0.25},
    "PhDThesis": {"publisher": 0.9, "seeAlso": 0.15, "month": 0.05},
    "MastersThesis": {"publisher": 0.9, "homepage": 0.3},
    "Www": {"homepage": 1.0, "note": 0.25},
}  # fmt: skip
_LARGEST = {"pages": 400, "month": 12, "chapter": 30, "volume": 90, "number": 12, "series": 900}
_WORDS_IN = {"note": 12, "abstract": 150}
_SYLLABLES = ["".join(each) for each in product("bdfghklmnprstvz", "aeiou")]
_VOCABULARY = 60_000


class _Urn:
    """Draws what was put in, as often as it was put in, so the rich get richer.

    When it is full a new entry displaces an old one, which bounds memory and ends careers.
    """

    SIZE = 100_000

    def __init__(self, random: Random) -> None:
        self.entries: list[str] = []
        self._random = random.random

    def put(self, entry: str) -> None:
        if len(self.entries) < self.SIZE:
            self.entries.append(entry)
        else:
            self.entries[int(self._random() * self.SIZE)] = entry

    def draw(self) -> str:
        return self.entries[int(self._random() * len(self.entries))]


class Bibliography:
    """Only `Random.random` is used, whose sequence Python keeps from release to release."""

    def __init__(self, seed: int) -> None:
        random = Random(f"seed {seed}")  # an integer seed would lose its sign
        self._random = random.random
        self._authors, self._cited = _Urn(random), _Urn(random)
        self._words = [_word(number) for number in range(_VOCABULARY)]
        self._people, self._bags = count(), count(1)
        self._lines: list[str] = []
        self._year = FIRST_YEAR
        self._erdoes_owes = {"creator": 0, "editor": 0}

    def batches(self) -> Iterator[list[str]]:
        """Lines a venue at a time, year after year. Each line is a different triple."""
        for kind in _CHANCES:
            self._add(f"<{_BENCH}{kind}>", "subClassOf", f"<{_FOAF}Document>")
        self._introduce(_ERDOES, "Paul Erdoes")
        for age in count():
            self._year = FIRST_YEAR + age
            active = self._year <= _ERDOES_LAST_YEAR
            self._erdoes_owes = {
                "creator": _ERDOES_PAPERS * active,
                "editor": _ERDOES_PROCEEDINGS * active,
            }
            papers = _FIRST_YEARS_PAPERS * _YEARLY_GROWTH**age
            conferences = min(age / 60, 0.6)
            for volumes, share in [
                (self._journals(), 1 - conferences),
                (self._proceedings(), conferences),
                (self._books(), 0.01),
                (self._single_works(), 0.005),
            ]:
                wanted = int(papers * share + self._random())
                while wanted > 0:
                    wanted -= next(volumes)
                    yield self._lines
                    self._lines = []

    def _journals(self) -> Iterator[int]:
        """Like the three below, writes one of this year's volumes a turn, and gives its papers."""
        for number in count(1):
            path = f"Journal{number}/{self._year}"
            journal = self._dated("Journal", f"journals/{path}", f"Journal {number} ({self._year})")
            size = self._venue_size()
            for place in range(1, size + 1):
                article = self._document("Article", f"articles/{path}/Article{place}")
                self._add(article, "journal", journal)
                self._write(article)
            yield size

    def _proceedings(self) -> Iterator[int]:
        for number in count(1):
            path = f"Proceeding{number}/{self._year}"
            title = f"Conference {number} ({self._year})"
            proceedings = self._dated("Proceedings", f"procs/{path}", title)
            editors = self._credit(proceedings, "editor", 2 + int(4 * self._random()))
            booktitle, size = f'"{self._phrase(4)}"{_STRING}', self._venue_size()
            for place in range(1, size + 1):
                paper = self._dated("Inproceedings", f"inprocs/{path}/Inproceeding{place}")
                self._add(paper, "booktitle", booktitle)
                if self._random() < 0.8:
                    self._add(paper, "partOf", proceedings)
                self._write(paper, *editors[-1:] * (self._random() < 0.03))
            yield size

    def _books(self) -> Iterator[int]:
        for number in count(1):
            path, title = f"{self._year}/Book{number}", self._phrase(6)
            self._write(self._dated("Book", f"books/{path}", title))
            size = int(4 * self._random())
            for place in range(1, size + 1):
                chapter = self._dated("Incollection", f"incolls/{path}/Incollection{place}")
                self._add(chapter, "booktitle", f'"{title}"{_STRING}')
                self._write(chapter)
            yield size + 1

    def _single_works(self) -> Iterator[int]:
        for number in count(1):
            kind = ("PhDThesis", "PhDThesis", "MastersThesis", "Www")[int(4 * self._random())]
            self._credit(self._dated(kind, f"misc/{self._year}/{kind}{number}"), "creator", 1)
            yield 1

    def _venue_size(self) -> int:
        return min(int(15 / (1 - self._random()) ** 0.6), _LARGEST_VENUE)

    def _document(self, kind: str, path: str, title: str = "") -> str:
        document = f"<{_PUBLICATIONS}{path}>"
        self._add(document, "type", f"<{_BENCH}{kind}>")
        self._add(document, "title", f'"{title or self._phrase(7)}"{_STRING}')
        for name, chance in _CHANCES[kind].items():
            if self._random() < chance:
                self._add(document, name, self._value(name))
        return document

    def _dated(self, kind: str, path: str, title: str = "") -> str:
        document = self._document(kind, path, title)
        self._add(document, "issued", f'"{self._year}"{_INTEGER}')
        return document

    def _write(self, paper: str, *known: str) -> None:
        """Gives a paper its authors, who grow in number over the years, and maybe references."""
        most = min(1.5 + (self._year - FIRST_YEAR) / 20, 6)
        self._credit(paper, "creator", 1 + int(most * self._random() ** 2), *known)
        if self._cited.entries and self._random() < 0.02:
            bag = f"_:references{next(self._bags)}"
            self._add(paper, "references", bag)
            self._add(bag, "type", f"<{_RDF}Bag>")
            draws = 1 + int(20 * (self._random() + self._random()))
            for place, cited in enumerate(dict.fromkeys(self._cited.draw() for _ in range(draws))):
                self._lines.append(f"{bag} <{_RDF}_{place + 1}> {cited} .\n")
                self._cited.put(cited)
        if self._random() < 0.2:
            self._cited.put(paper)

    def _credit(self, document: str, role: str, size: int, *known: str) -> list[str]:
        people = list(known)
        if self._erdoes_owes[role]:
            self._erdoes_owes[role] -= 1
            people.append(_ERDOES)
        people += [self._person() for _ in range(size)]
        for person in dict.fromkeys(people):
            self._add(document, role, person)
        return people

    def _person(self) -> str:
        if self._authors.entries and self._random() > _NEWCOMERS:
            person = self._authors.draw()
        else:
            # The surname spells out the person's number, so no two people share a name.
            given, surname = self._common_word().title(), _word(next(self._people)).title()
            person = f"_:{given}_{surname}"
            self._introduce(person, f"{given} {surname}")
        self._authors.put(person)
        return person

    def _introduce(self, person: str, name: str) -> None:
        self._add(person, "type", f"<{_FOAF}Person>")
        self._add(person, "name", f'"{name}"{_STRING}')

    def _value(self, name: str) -> str:
        if name in _LARGEST:
            return f'"{1 + int(_LARGEST[name] * self._random())}"{_INTEGER}'
        if name in _WORDS_IN:
            text = self._phrase(_WORDS_IN[name])
        elif name == "isbn":
            text = f"{int(1e13 * self._random()):013}"
        elif name == "publisher":
            text = f"{self._words[int(200 ** self._random())].title()} Press"
        else:
            page = self._words[int(_VOCABULARY * self._random())]
            text = f"http://www.{self._common_word()}.example/{self._year}/{page}.html"
        return f'"{text}"{_STRING}'

    def _phrase(self, most: int) -> str:
        size = most - int(most / 2 * self._random())
        return " ".join([self._common_word() for _ in range(size)])

    def _common_word(self) -> str:
        """A word by Zipf's law."""
        return self._words[int(_VOCABULARY ** self._random()) - 1]

    def _add(self, subject: str, predicate: str, value: str) -> None:
        self._lines.append(f"{subject} {_PREDICATES[predicate]} {value} .\n")


def _word(number: int) -> str:
    """A different word of two or more syllables for each number."""
    word, number = "", number + len(_SYLLABLES)
    while number:
        number, digit = divmod(number, len(_SYLLABLES))
        word += _SYLLABLES[digit]
    return word
