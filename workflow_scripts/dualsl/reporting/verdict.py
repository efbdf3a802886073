"""The answer to "does duality help?", and every arm against its control."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from dualsl.arms import ARMS, ROLES
from dualsl.metrics.metric import Metric
from dualsl.reporting.caveats import caveats
from dualsl.reporting.comparisons import style_of, summary
from dualsl.reporting.gains import FEWEST_SEEDS, HELPS, HURTS, NO_EFFECT, TOO_FEW, Gain, estimate
from dualsl.reporting.results import Results
from dualsl.reporting.table import MISSING, Cell, Number, Table

PHRASES = {
    HELPS: "{} helps",
    HURTS: "{} hurts",
    NO_EFFECT: "{} has no detectable effect",
    TOO_FEW: "too few seeds to tell whether {} helps",
}
INFERENCE = "dual_inference"


def gain_of(
    results: Results, arm: str, role: str, metric: Metric, with_inference: bool = False
) -> Gain | None:
    """On test data, over the arm's control or, with dual inference, over the arm without it."""
    name = f"{metric.name}_{INFERENCE}" if with_inference else metric.name
    control = arm if with_inference else ARMS[arm].control
    if not control or metric.higher_is_better is None:
        return None
    theirs = results.values(control, role, metric.name)
    by_seed = metric.sign * (results.values(arm, role, name) - theirs).dropna()
    if by_seed.empty:
        return None
    errors = results.values(arm, role, f"gain_se_{name}")
    tried = results.where(arm=arm)["lambda_scale"].nunique() if not with_inference else 1
    return estimate(by_seed.tolist(), 0 if errors.empty else errors.iloc[0], tried)


def interval(gain: Gain, metric: Metric) -> str:
    if gain.margin is None:
        return MISSING
    style = "+z" + style_of(metric.name)
    return f"[{gain.mean - gain.margin:{style}}, {gain.mean + gain.margin:{style}}]"


def sentences(results: Results) -> Iterator[str]:
    """One for each model of each arm that has a `subject`."""
    for arm in results.arms:
        for role in ROLES if (subject := ARMS[arm].subject) else ():
            metric = results.headline(role)
            start = f"{results.model_name(role)} ({results.name}, {results.facts['label']}):"
            if not (gain := gain_of(results, arm, role, metric)):
                yield f"{start} {subject} diverged at every λ."
                continue
            size = f"{abs(gain.mean):{style_of(metric.name)}}"
            way = "worse" if gain.mean < 0 else "better"
            figure = f"{metric} is {size} {way} than the control's"
            if gain.margin is None:
                doubt = f"a verdict takes {FEWEST_SEEDS} seeds, not {len(results.seeds)}"
            else:
                doubt = f"95% interval of the gain {interval(gain, metric)}"
            yield f"{start} {PHRASES[gain.verdict].format(subject)} ({figure}; {doubt})."


class Comparison(NamedTuple):
    """One arm's figure on test data, and its gain if it has a control."""

    role: str
    metric: Metric
    arm: str
    with_inference: bool
    values: pd.Series  # by seed
    gain: Gain | None

    @property
    def against(self) -> str:
        return self.arm if self.with_inference else str(ARMS[self.arm].control)


def comparisons(results: Results) -> Iterator[Comparison]:
    for role in ROLES:
        for metric in results.metrics(role):
            lines = [(arm, False) for arm in results.arms]
            if not results.values("control", role, f"{metric.name}_{INFERENCE}").empty:
                lines += [(arm, True) for arm in ("control", "dsl")]
            for arm, with_inference in lines:
                values = results.values(arm, role, metric.name + f"_{INFERENCE}" * with_inference)
                gain = gain_of(results, arm, role, metric, with_inference)
                yield Comparison(role, metric, arm, with_inference, values, gain)


def arms(results: Results) -> Table:
    rows: list[list[Cell]] = []
    notes = [
        results.data_note(),
        *caveats(results.facts),
        "A positive gain is better. The interval covers seeds and test examples, paired, and"
        " allows for the choice among λ. Dual inference is weighted on validation data.",
    ]
    for line in comparisons(results):
        style = style_of(line.metric.name)
        cells: list[Cell] = [MISSING] * 4
        if gain := line.gain:
            size = Number(gain.mean, style=f"+z{style}")
            cells = [line.against, size, interval(gain, line.metric), gain.verdict]
        model = f"{results.model_name(line.role)} {line.metric}"
        arm = line.arm + " with dual inference" * line.with_inference
        rows.append([model, arm, summary(line.values, style), *cells])
    plus, control = (results.training_seconds(arm) for arm in ("plus", "plus_control"))
    if plus and control:
        notes.append(
            f"plus trained for {plus:,.0f} s a seed, and plus_control for {control:,.0f} s."
        )
        if control < 0.9 * plus:
            notes.append("For a fair comparison, raise plus.control_steps until the two are equal.")
    header = ["Model", "Arm", "Test", "Against", "Gain", "95% interval", "Verdict"]
    return Table(f"verdict_{results.name}", f"Every arm of {results.name}", header, rows, notes)
