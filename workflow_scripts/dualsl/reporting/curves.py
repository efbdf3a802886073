"""The figures that every task shares: a metric against λ, and against training steps."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dualsl.arms import ROLES
from dualsl.reporting.comparisons import SCALE
from dualsl.reporting.results import MAIN_ARMS, Results

# Okabe and Ito's
COLOURS = {"baseline": "#666666", "control": "#E69F00", "dsl": "#0072B2", "placebo": "#CC79A7"}
LEAST_RANGE = 0.05  # of an axis, as a share of the figure it shows, so as not to magnify noise
MARKERS = {"control": "s", "dsl": "o", "placebo": "^"}


@dataclass
class Plot:
    name: str
    caption: str
    figure: Figure
    title: str = ""

    def __post_init__(self) -> None:
        if numbered := re.match(r"figure(\d\w?)_", self.name):
            self.title = f"Figure {numbered[1]}. {self.title}"


def name_data(figure: Figure, results: Results) -> None:
    """In the figure itself, so that generated data is labelled wherever the figure goes."""
    figure.suptitle(f"{results.title}: {results.facts['label']}", fontsize="small", color="#444444")


def panels(results: Results) -> tuple[Figure, dict[str, Axes]]:
    """One for each model, across a page's width."""
    figure = Figure(figsize=(6.75, 2.7), layout="constrained")
    name_data(figure, results)
    axes = dict(zip(ROLES, figure.subplots(1, 2), strict=True))
    for role, panel in axes.items():
        panel.set_title(results.model_name(role))
    return figure, axes


def finish(figure: Figure) -> None:
    """Widens narrow axes, gives those of one metric the same scale, and adds the legend."""
    spans: dict[str, float] = defaultdict(float)
    for panel in figure.axes:
        (low, high), metric = panel.get_ylim(), panel.get_ylabel()
        spans[metric] = max(spans[metric], high - low, LEAST_RANGE * abs(high + low) / 2)
    for panel in figure.axes:
        middle, span = sum(panel.get_ylim()) / 2, spans[panel.get_ylabel()]
        panel.set_ylim(middle - span / 2, middle + span / 2)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels))


def draw(panel: Axes, x: pd.Series, y: pd.Series, arm: str, label: str, line: str = "-") -> None:
    """The mean over seeds at each x, with a standard deviation either way."""
    points = y.groupby(x).agg(["mean", "std"])
    style: dict = {"color": COLOURS[arm], "marker": MARKERS[arm], "linestyle": line, "label": label}
    panel.errorbar(points.index, points["mean"], points["std"].fillna(0), **style)


def lambda_curve(name: str, results: Results) -> Plot:
    figure, axes = panels(results)
    scales = [0.0, *sorted(set(results.where(arm="dsl")["lambda_scale"]))]
    diverged = set(results.where(arm="dsl", metric="diverged")["lambda_scale"])
    # A logarithmic axis, with the control a decade below the weakest λ.
    place = {scale: math.log10(scale or scales[1] / 10) for scale in scales}
    ticks = [f"{scale:g}" + ("\ndiverged" if scale in diverged else "") for scale in scales]
    for role, panel in axes.items():
        metric = results.headline(role).name
        baseline = results.values("baseline", role, metric, "valid").mean()
        panel.axhline(baseline, color=COLOURS["baseline"], linestyle="--", label="Baseline")
        control = results.values("control", role, metric, "valid").mean()
        panel.axhline(control, color=COLOURS["control"], linestyle=":", linewidth=0.8)
        for arm, label in (("control", "Control (λ = 0)"), ("dsl", "DSL"), ("placebo", "Placebo")):
            rows = results.where(metric=metric, arm=arm, model=role, split="valid")
            rows = rows[~rows["lambda_scale"].isin(diverged)]
            if not rows.empty:
                draw(panel, rows["lambda_scale"].map(place), rows["value"], arm, label)
        panel.set_xticks(list(place.values()), ticks)
        panel.set_xlim(place[0] - 0.3, place[scales[-1]] + 0.3)
        panel.set_xlabel(SCALE)
        panel.set_ylabel(f"Validation {results.headline(role)}")
    finish(figure)
    bases = dict.fromkeys(f"{results.about[key]:.3g}" for key in ("lambda_xy", "lambda_yx"))
    caption = (
        f"The base λ is {' and '.join(bases)}, and the axis is logarithmic. {results.data_note()}"
    )
    return Plot(name, caption, figure, f"Validation results against λ, for {results.title}")


def training_curve(name: str, results: Results, remark: str) -> Plot:
    figure, axes = panels(results)
    for role, panel in axes.items():
        metric = results.headline(role).name
        for arm in ("control", "dsl"):
            for split, label, line in (("valid", "validation", "-"), ("test", "test", ":")):
                rows = results.where(arm=arm, model=role, split=split, selected=True)
                steps = (
                    rows["metric"]
                    .str.extract(rf"^{re.escape(metric)}_step(\d+)$")[0]
                    .dropna()
                    .astype(int)
                )
                if not steps.empty:
                    draw(
                        panel,
                        steps,
                        rows["value"][steps.index],
                        arm,
                        f"{MAIN_ARMS[arm]}, {label}",
                        line,
                    )
        panel.set_xlabel("Steps after the baseline")
        panel.set_ylabel(str(results.headline(role)))
    finish(figure)
    title = f"The control and the selected λ during training, for {results.title}"
    return Plot(name, f"{remark} {results.data_note()}", figure, title)
