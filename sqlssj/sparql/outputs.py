"""The last steps of a query, which turn its solutions into the columns or lines of an output."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from sqlssj.engine.steps import Step
from sqlssj.quoting import literal
from sqlssj.sparql.algebra import Variable
from sqlssj.sparql.lookups import decoded
from sqlssj.sparql.modifiers import ordering
from sqlssj.sparql.plan import Relation, select_from
from sqlssj.sparql.query import Solutions
from sqlssj.sparql.values import ERROR, NO_TEXT, Value

Row = Mapping[Variable, Value]
_XML_START = '<?xml version="1.0"?>\n<sparql xmlns="http://www.w3.org/2005/sparql-results#">\n'


@dataclass(frozen=True)
class Document:
    """A text format: `line` is the SQL for one solution's text."""

    start: str
    line: Callable[[Row], str]
    end: str = ""
    between: str = ""


def ending(
    solutions: Solutions, items: Callable[[Row], dict[str, str]], as_ids: Collection[Variable] = ()
) -> list[Step]:
    """All the steps to a table of `items`, in the query's order."""
    plan = solutions.plan
    relation = decoded(
        plan, solutions.relation, (v for v in solutions.variables if v not in as_ids)
    )
    clause = ""
    if solutions.order:
        relation, clause = ordering(plan, plan.single(relation), solutions.order)
        relation = plan.gathered(relation) if clause else relation
    select = select_from(relation, items(row_of(solutions, relation))) + (clause and f"\n{clause}")
    return plan.leading_to(plan.add("result", select, relation.needs, "\n".join(relation.about)))


def counting(solutions: Solutions) -> list[Step]:
    """All the steps to numbers that add up to the number of solutions."""
    relation = solutions.relation
    select = select_from(relation, {"solutions": "count(*)"})
    return solutions.plan.leading_to(solutions.plan.add("count", select, relation.needs))


def row_of(solutions: Solutions, relation: Relation) -> Row:
    return {variable: relation.columns.get(variable, ERROR) for variable in solutions.variables}


def plain_texts(row: Row) -> dict[str, str]:
    return {variable: value.text for variable, value in row.items()}


def ntriples_texts(row: Row) -> dict[str, str]:
    return {variable: _spelt("ntriples", value) for variable, value in row.items()}


def facets(row: Row) -> dict[str, str]:
    """Three columns for each variable, by its place."""
    return {
        f"{facet}{place}": getattr(value, facet) if value.kinds else NO_TEXT
        for place, value in enumerate(row.values())
        for facet in ("kind", "text", "tag")
    }


def document(solutions: Solutions, format: str) -> Document:
    """One of the W3C's result formats, or `nt` for a graph."""
    names = solutions.variables
    if format == "nt":
        return Document("", lambda row: _joined(ntriples_texts(row).values(), " ", " .\n"))
    if format == "csv":
        return Document(
            ",".join(names) + "\r\n",
            lambda row: _joined([f"csv_text({each.text})" for each in row.values()], ",", "\r\n"),
        )
    if format == "tsv":
        return Document(
            "\t".join(f"?{name}" for name in names) + "\n",
            lambda row: _joined([_spelt("tsv", each) for each in row.values()], "\t", "\n"),
        )
    if solutions.form == "ASK":
        start, end = {
            "json": ('{"head":{},"boolean":', "}\n"),
            "xml": (f"{_XML_START}<head/>\n<boolean>", "</boolean>\n</sparql>\n"),
        }[format]
        return Document(start, lambda row: row["boolean"].text, end)
    if format == "json":
        start = f'{{"head":{{"vars":{json.dumps(names)}}},"results":{{"bindings":['
        return Document(start, _json_line, "\n]}}\n", ",")
    head = "".join(f'<variable name="{name}"/>' for name in names)
    return Document(
        f"{_XML_START}<head>{head}</head>\n<results>\n", _xml_line, "</results>\n</sparql>\n"
    )


def _spelt(format: str, value: Value) -> str:
    return f"{format}_text({value.kind}, {value.text}, {value.tag})" if value.kinds else NO_TEXT


def _joined(fields: Collection[str], separator: str, end: str) -> str:
    """Unlike `concat_ws`, it keeps the place of a NULL."""
    return f"concat({f', {_control(separator)}, '.join(fields) or 'NULL'}, {_control(end)})"


def _control(text: str) -> str:
    return literal(text) if text.isprintable() else f"E'{ascii(text)[1:-1]}'"


def _json_line(row: Row) -> str:
    pairs = [
        f"{literal(json.dumps(name) + ':')} || {_spelt('json', value)}"
        for name, value in row.items()
    ]
    return f"E'\\n{{' || concat_ws(',', {', '.join(pairs) or 'NULL'}) || '}}'"


def _xml_line(row: Row) -> str:
    bindings = [
        f"'<binding name=\"{name}\">' || {_spelt('xml', value)} || '</binding>'"
        for name, value in row.items()
    ]
    return _joined(["'<result>'", *bindings], "", "</result>\n")
