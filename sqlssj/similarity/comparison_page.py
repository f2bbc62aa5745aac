"""The HTML page of `compare_algorithms`."""

from collections.abc import Sequence
from dataclasses import astuple, fields

from sqlssj.report.page import Block, Figure, Figures, Grid, Page, Section, Text
from sqlssj.report.plots import line_plot
from sqlssj.similarity.trials import Trial

_PLOTS = {
    "seconds": "Time to count the pairs, without preparation. A line ends at the time limit.",
    "candidates": "Pairs of distinct sets that go to verification.",
    "replication": "Rows sent to the join for each set.",
    "shuffled_bytes": "Bytes shuffled or broadcast among {workers} workers.",
    "straggler": "The heaviest of {workers} workers' joined rows over the mean, by plain hashing.",
}


def comparison_page(trials: Sequence[Trial], about: str) -> Page:
    workers = max(trial.workers for trial in trials)
    done = [trial for trial in trials if trial.workers == workers and trial.status == "ok"]
    thresholds = sorted({trial.threshold for trial in trials})
    winners = [
        Figure(f"at {threshold:g}", min(rivals, key=lambda each: each.seconds or 0).algorithm)
        for threshold in thresholds
        if (rivals := [trial for trial in done if trial.threshold == threshold])
    ]
    summary: Block = Figures(winners) if winners else Text("No run ended within the time limit.")
    sections = [Section("Fastest", [summary])]
    for name, caption in _PLOTS.items():
        values = {(trial.algorithm, trial.threshold): getattr(trial, name) for trial in done}
        series = {
            each.algorithm: [values.get((each.algorithm, t)) for t in thresholds] for each in done
        }
        if any(values.values()):
            label = name.replace("_", " ")
            plot = line_plot(
                thresholds, series, x_label="threshold", y_label=label, log=True,
                caption=caption.format(workers=workers),
            )  # fmt: skip
            sections.append(Section(label.capitalize(), [plot]))
    columns = [field.name for field in fields(Trial)]
    rows = [[_shown(value) for value in astuple(trial)] for trial in trials]
    sections.append(Section("Every run", [Grid(columns, rows, numeric=columns[1:3] + columns[4:])]))
    return Page("Set similarity join algorithms compared", sections, about)


def _shown(value: object) -> object:
    return "" if value is None else round(value, 3) if isinstance(value, float) else value
