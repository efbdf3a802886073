"""Every arm against its control."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import pandas as pd

from dualsl.arms import ARMS, ROLES
from dualsl.metrics.likelihood import nll
from dualsl.metrics.metric import POOLED, Metric
from dualsl.reporting.caveats import caveats
from dualsl.reporting.comparisons import style_of, summary
from dualsl.reporting.gains import ExampleErrors, Gain, estimate
from dualsl.reporting.pairings import ERROR_PREFIXES, INFERENCE, Pairing, controls_of
from dualsl.reporting.results import Results
from dualsl.reporting.table import MISSING, Cell, Number, Table

MOST_DECIMALS = 8


class Comparison(NamedTuple):
    """One arm's figure on test data, and its gain if it has a control."""

    role: str
    metric: Metric
    split: str
    pairing: Pairing
    values: pd.Series  # by seed
    gain: Gain | None

    @property
    def with_inference(self) -> bool:
        return self.pairing.ending == INFERENCE

    @property
    def style(self) -> str:
        return style_of(self.metric.name)

    @property
    def gain_style(self) -> str:
        """With more decimals if the metric's own would show the interval as a point."""
        margin = self.gain.margin if self.gain else None
        if not margin or float(f"{margin:{self.style}}"):
            return self.style
        return f".{min(MOST_DECIMALS, math.ceil(-math.log10(margin)))}f"

    @property
    def interval(self) -> str:
        if not self.gain or (margin := self.gain.margin) is None:
            return MISSING
        low, high = self.gain.mean - margin, self.gain.mean + margin
        return f"[{low:+z{self.gain_style}}, {high:+z{self.gain_style}}]"

    @property
    def gain_cells(self) -> list[Cell]:
        """The gain, its interval and the verdict, for a table."""
        if not self.gain:
            return [MISSING] * 3
        verdict = MISSING if self.gain.margin is None else self.gain.verdict
        mean = Number(self.gain.mean, style=f"+z{self.gain_style}")
        if self.gain.mean == self.gain.margin == 0:  # an interval of no width would claim too much
            return [mean, MISSING, "alike on every example"]
        return [mean, self.interval, verdict]


def compare(
    results: Results, pairing: Pairing, role: str, metric: Metric, split: str = "test"
) -> Comparison:
    values = results.values(pairing.arm, role, metric.name + pairing.ending, split)
    theirs = results.values(pairing.against, role, metric.name, split)
    by_seed, gain = metric.sign * (values - theirs).dropna(), None
    if metric.higher_is_better is not None and not by_seed.empty:
        names = (pairing.error_name(prefix, metric.name) for prefix in ERROR_PREFIXES)
        errors = (next(iter(results.values(pairing.arm, role, name, split)), 0) for name in names)
        scales = 1 if pairing.ending else results.where(arm=pairing.arm)["lambda_scale"].nunique()
        gain = estimate(by_seed.tolist(), ExampleErrors(*errors), scales * results.cells)
    return Comparison(role, metric, split, pairing, values, gain)


def pairings(results: Results, arm: str) -> list[Pairing]:
    """With each of its controls that the study has, or else with the baseline."""
    found = [pairing for pairing in controls_of(ARMS[arm]) if pairing.against in results.arms]
    return found or [Pairing(arm, "" if arm == "baseline" else "baseline")]


def comparisons(results: Results) -> Iterator[Comparison]:
    splits = ["test", *[POOLED] * (not results.where(split=POOLED).empty)]
    for split, role in product(splits, ROLES):
        has_error = not results.values("control", role, f"{ERROR_PREFIXES[0]}_{nll.name}").empty
        for metric in [*results.metrics(role), *[nll] * has_error]:
            lines = [pairing for arm in results.arms for pairing in pairings(results, arm)]
            if not results.values("control", role, metric.name + INFERENCE).empty:
                lines += [Pairing(arm, arm, INFERENCE) for arm in ("control", "dsl")]
            for pairing in lines:
                yield compare(results, pairing, role, metric, split)


def arms(results: Results) -> Table:
    rows: list[list[Cell]] = []
    notes = [
        results.data_note(),
        *caveats(results.facts),
        "A positive gain is better. The interval covers seeds and test examples, paired, and"
        " allows for the choice among λ"
        + " and among the grid's cells" * bool(results.cell)
        + ". Dual inference is weighted on validation data. The test loss is in nats an example.",
    ]
    for line in comparisons(results):
        against = line.pairing.against if line.gain else MISSING
        model = f"{results.model_name(line.role)} {line.metric}"
        model += f" ({line.split})" * (line.split != "test")
        arm = line.pairing.arm + " with dual inference" * line.with_inference
        rows.append([model, arm, summary(line.values, line.style), against, *line.gain_cells])
    plus, control = (results.training_seconds(arm) for arm in ("plus", "plus_control"))
    if plus and control:
        notes.append(
            f"plus trained for {plus:,.0f} s a seed, and plus_control for {control:,.0f} s."
        )
        if control < 0.9 * plus and "classes" in results.facts:  # other tasks take equal steps
            notes.append("For a fair comparison, raise plus.control_steps until the two are equal.")
    header = ["Model", "Arm", "Test", "Against", "Gain", "95% interval", "Verdict"]
    return Table(f"verdict_{results.name}", f"Every arm of {results.title}", header, rows, notes)
