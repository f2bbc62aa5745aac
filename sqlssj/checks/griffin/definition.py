"""Reads a Griffin job file, in either of its forms."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from sqlssj.errors import InputError, UsageError, suggestion
from sqlssj.tables.text import read_text

T = TypeVar("T")
_JSON_NAMES: dict[type, str] = {dict: "an object", list: "a list", str: "text"}


@dataclass(frozen=True)
class Entry:
    """A JSON object, whose members are checked as they are read."""

    members: Mapping[str, Any]
    place: str  # for messages

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = default if self.members.get(key) is None else self.members[key]
        if not isinstance(value, kind):
            raise InputError(f"{self.place}: {key!r} must be there, as {_JSON_NAMES[kind]}.")
        return value

    def entry(self, key: str) -> "Entry":
        return Entry(self.get(key, dict, {}), f"{self.place}, {key}")

    def entries(self, key: str) -> list["Entry"]:
        items = self.get(key, list, [])
        if not all(isinstance(item, dict) for item in items):
            raise InputError(f"{self.place}: {key!r} must be a list of objects.")
        return [Entry(item, f"{self.place}, {key}[{n}]") for n, item in enumerate(items)]

    def require(self, key: str, supported: str, default: str | None = None) -> None:
        if (value := self.get(key, str, default)).lower() != supported:
            raise UsageError(f"{self.place}: {key} {value!r} is not supported, only {supported!r}.")


@dataclass(frozen=True)
class Measure:
    """It has a `rule` in the rule form, and `pairs` of columns in the measure form."""

    name: str
    source: str
    target: str
    metrics: Mapping[str, str]  # Griffin's name for each of our figures, in Griffin's order
    rule: str | None = None
    pairs: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Job:
    name: str
    sources: Mapping[str, Entry]
    measures: Sequence[Measure]


def read_job(path: Path) -> Job:
    try:
        members = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(members, dict):
        raise InputError(f"{path} is not a Griffin job: it must be one JSON object.")
    job = Entry(members, str(path))
    job.require("process.type", "batch", "batch")
    sources = {each.get("name", str): each for each in job.entries("data.sources")}
    rules = job.entry("evaluate.rule" if "evaluate.rule" in members else "evaluateRule")
    measures = [_rule_form(each, list(sources)) for each in rules.entries("rules")]
    measures += [_measure_form(each) for each in job.entries("measures")]
    if not measures:
        raise InputError(f"{path} has no measure, under either 'measures' or 'evaluate.rule'.")
    if len({each.name for each in measures}) < len(measures):
        raise InputError(f"{path}: two measures have the same name. Give each its own.")
    for name in (name for each in measures for name in (each.source, each.target)):
        if name not in sources:
            raise InputError(f"{path} has no data source {name!r}. {suggestion(name, sources)}")
    return Job(job.get("name", str, path.stem), sources, measures)


def _rule_form(entry: Entry, sources: Sequence[str]) -> Measure:
    entry.require("dsl.type", "griffin-dsl", "griffin-dsl")
    entry.require("dq.type", "accuracy")
    details = entry.entry("details")
    source, target, *_ = [*sources, "source", "target"]
    source, target = details.get("source", str, source), details.get("target", str, target)
    if source.casefold() == target.casefold():
        raise InputError(f"{entry.place}: a rule needs two data sources, not just {source!r}.")
    figures = {"total": "total", "miss": "miss", "matched": "matched"}
    figures["matched_fraction"] = "matchedFraction"
    return Measure(
        _metric_name(
            entry, entry.get("out.dataframe.name", str, entry.get("name", str, "accuracy"))
        ),
        source,
        target,
        {figure: details.get(name, str, name) for figure, name in figures.items()},
        rule=entry.get("rule", str),
    )


def _measure_form(entry: Entry) -> Measure:
    entry.require("type", "accuracy")
    config = entry.entry("config")
    other = "target" if "target.source" in config.members else "ref"  # an earlier name
    pairs = [
        (each.get("source.col", str), each.get(f"{other}.col", str))
        for each in config.entries("expr")
    ]
    if not pairs:
        raise InputError(f"{config.place}: 'expr' must list the pairs of columns to compare.")
    return Measure(
        entry.get("name", str),
        entry.get("data.source", str),
        config.get(f"{other}.source", str),
        {"total": "total", "matched": "accurate", "miss": "inaccurate"},
        pairs=pairs,
    )


def _metric_name(entry: Entry, default: str) -> str:
    outputs = [each for each in entry.entries("out") if each.get("type", str).lower() == "metric"]
    return outputs[0].get("name", str, default) if outputs else default
