"""The tables that every task shares: the arms side by side, the sweep, and the cold starts."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from dualsl.arms import ARMS, COLD_STARTS, ROLES
from dualsl.metrics.metric import Metric
from dualsl.reporting.results import MAIN_ARMS, Results
from dualsl.reporting.table import MISSING, Cell, Number, Table

DIVERGED = "diverged"
SCALE = "λ (× base)"
HOW_TO_READ = (
    "The control trains exactly as DSL does, with λ = 0, so Δ control is what duality adds."
    " Δ baseline, the paper's Δ, includes the further training. A positive Δ is better."
    " λ, the penalty's weight, is chosen on validation data."
)
TWO_DECIMALS = (
    *("bleu", "bleu_unk_replaced", "sacrebleu", "chrf", "exact_match", "item_f1", "wer", "cer"),
    *("error", "macro_f1", "perplexity", "loss", "duality", "recognised"),
)


def summary(by_seed: pd.Series, style: str = ".2f") -> Cell:
    if by_seed.empty:
        return DIVERGED
    return Number(by_seed.mean(), by_seed.std() if len(by_seed) > 1 else None, style)


def style_of(metric: str) -> str:
    if metric.startswith("bpd") or metric in ("length_ratio", "nll"):
        return ".3f"
    # The scale of a user's own is unknown.
    return ".2f" if metric in TWO_DECIMALS else ".4f"


def gain(metric: Metric, ours: pd.Series, theirs: pd.Series) -> Cell:
    """Paired by seed."""
    return summary(metric.sign * (ours - theirs).dropna(), "+z" + style_of(metric.name))


def printed(value: float | None) -> Cell:
    return MISSING if value is None else Number(value)


def arm_cells(results: Results, model: str, metric: str, split: str = "test") -> list[Cell]:
    return [
        summary(results.values(arm, model, metric, split), style_of(metric)) for arm in MAIN_ARMS
    ]


def data_notes(results: Iterable[Results]) -> list[str]:
    return [experiment.data_note() for experiment in results]


class Line(NamedTuple):
    label: str
    results: Results
    role: str
    metric: Metric
    split: str = "test"


def comparison(
    name: str, title: str, lines: list[Line], notes: Iterable[str] = (), with_paper: bool = True
) -> Table:
    rows = []
    for label, results, role, metric, split in lines:
        paper = results.paper if split == "test" else results.paper.get(split.lower(), {})
        baseline, control, dsl = (
            results.values(arm, role, metric.name, split) for arm in MAIN_ARMS
        )
        scale = results.selected_scale()
        rows.append(
            [
                label,
                *arm_cells(results, role, metric.name, split),
                gain(metric, dsl, baseline),
                gain(metric, dsl, control),
                Number(scale, style="g") if scale else MISSING,
                *map(printed, paper.get(role, {}).get(metric.name, [None, None])),
                paper["data"] if metric.name in paper.get(role, {}) else MISSING,
            ]
        )
    header = ["Model", *MAIN_ARMS.values(), "Δ baseline", "Δ control", SCALE]
    header += ["Paper baseline", "Paper DSL", "Paper's data"] * with_paper
    rows = [row[: len(header)] for row in rows]
    data = data_notes(line.results for line in lines)
    return Table(name, title, header, rows, [*data, *notes, HOW_TO_READ])


def model_label(results: Results, role: str) -> str:
    return f"{results.model_name(role)} {results.headline(role)}"


def headline_lines(results: list[Results]) -> list[Line]:
    return [
        Line(
            experiment.qualified(model_label(experiment, role), results),
            experiment,
            role,
            experiment.headline(role),
        )
        for role in ROLES
        for experiment in results
    ]


def labelled_comparison(name: str, title: str, results: list[Results], metric: Metric) -> Table:
    """The main table of a task with a classifier and a generator. `metric` is the marginal's."""
    notes = []
    for experiment in results:
        ours = summary(
            experiment.values("baseline", "marginal_x", metric.name).iloc[:1], style_of(metric.name)
        )
        paper = (
            f" (paper: {experiment.paper['marginal_x']})"
            if "marginal_x" in experiment.paper
            else ""
        )
        notes.append(f"The marginal model's {metric} on the same data: {ours}{paper}.")
    return comparison(name, title, headline_lines(results), notes)


def labelled_details(name: str, results: list[Results], dual_metrics: dict[str, str]) -> Table:
    """`dual_metrics` labels any further metrics of the generator."""
    measures = {
        "Samples recognised (%)": ("dual", "recognised", "samples"),
        "Duality loss": ("pair", "duality", "test"),
    } | {label: ("dual", metric, "test") for metric, label in dual_metrics.items()}
    rows, notes = [], data_notes(results)
    for experiment in results:
        for label, measure in measures.items():
            if not experiment.values("baseline", *measure).empty:
                rows.append(
                    [experiment.qualified(label, results), *arm_cells(experiment, *measure)]
                )
        samples = experiment.about["evaluation"]["samples"] * len(experiment.facts["classes"])
        error = experiment.values("baseline", "judge", "error", "valid").iloc[0]
        notes.append(
            f"Recognised: how many of {samples:,} samples get the label that was asked for from a"
            f" classifier that no arm uses. Its error on validation data is {error:.2f}%."
        )
    title = f"Further metrics of {results[0].about['task']}, on test data"
    return Table(name, title, ["Metric", *MAIN_ARMS.values()], rows, notes)


def sweep(results: Results) -> Table:
    measures = [*((role, results.headline(role).name) for role in ROLES), ("pair", "duality")]
    valid = results.where(split="valid")
    rows = []
    swept = [name for name, arm in ARMS.items() if arm.penalty == "each λ" and not arm.lambda_of]
    shown = valid[valid["arm"].isin([*MAIN_ARMS, *swept])]
    for (arm, scale), run in shown.groupby(["arm", "lambda_scale"]):
        chosen = " (selected)" if scale and run["selected"].all() else ""
        if DIVERGED in set(run["metric"]):
            run = run.iloc[:0]
        values = [
            summary(
                run["value"][(run["model"] == model) & (run["metric"] == metric)], style_of(metric)
            )
            for model, metric in measures
        ]
        rows.append([MAIN_ARMS.get(arm, arm) + chosen, Number(scale, style="g"), *values])
    header = ["Arm", SCALE, *(model_label(results, role) for role in ROLES), "Duality loss"]
    title = f"The λ sweep of {results.title}, on validation data"
    notes = data_notes([results])
    dsl, control = (results.values(arm, "pair", "duality", "valid") for arm in ("dsl", "control"))
    if dsl.mean() > control.mean():
        notes.append(
            "The penalty acts on training examples. At the selected λ it did not lower the duality"
            " loss of these other examples."
        )
    return Table(f"sweep_{results.name}", title, header, rows, notes)


def cold_starts(results: Results) -> Table:
    rows = []
    for start, cold in COLD_STARTS.items():
        untrained = results.model_name(cold[0]) if len(cold) == 1 else "Both"
        for role in ROLES:
            metric = results.headline(role)
            arms = ("baseline", f"{start}_control", f"{start}_dsl")
            baseline, control, dsl = (results.values(arm, role, metric.name) for arm in arms)
            rows.append(
                [
                    untrained,
                    model_label(results, role),
                    *(
                        summary(values, style_of(metric.name))
                        for values in (baseline, control, dsl)
                    ),
                    gain(metric, dsl, control),
                    printed(results.paper.get(start, {}).get(role)),
                ]
            )
    header = ["Untrained at the start", "Model", *MAIN_ARMS.values(), "Δ control", "Paper DSL"]
    note = (
        "Each start has its own control, with λ = 0; DSL uses the base λ. A positive Δ is better."
    )
    epochs = {stage: most or 0 for stage, most in results.about["epochs"].items()}
    note += (
        f" Most epochs: {epochs['cold_start']:g} for these runs, {epochs['primal']:g} and"
        f" {epochs['dual']:g} for the two baselines."
    )
    if results.paper:
        note += f" The paper's data: {results.paper['data']}."
    title = f"Cold starts of {results.title}, on test data"
    return Table(f"cold_starts_{results.name}", title, header, rows, [results.data_note(), note])
