"""The answer to "does duality help?", and every arm against its control."""

from collections.abc import Iterator

from dualsl.arms import ARMS, ROLES
from dualsl.metrics import METRICS, merit
from dualsl.reporting.caveats import caveats
from dualsl.reporting.comparisons import model_label, style_of, summary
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


def gain_of(results: Results, arm: str, role: str, with_inference: bool = False) -> Gain | None:
    """On test data, over the arm's control or, with dual inference, over the arm without it."""
    metric = results.about["headline"][role]
    name = f"{metric}_{INFERENCE}" if with_inference else metric
    if not (control := arm if with_inference else ARMS[arm].control):
        return None
    theirs = results.values(control, role, metric)
    by_seed = merit(metric, 1) * (results.values(arm, role, name) - theirs).dropna()
    if by_seed.empty:
        return None
    errors = results.values(arm, role, f"gain_se_{name}")
    tried = results.where(arm=arm)["lambda_scale"].nunique() if not with_inference else 1
    return estimate(by_seed.tolist(), 0 if errors.empty else errors.iloc[0], tried)


def interval(gain: Gain, metric: str) -> str:
    if gain.margin is None:
        return MISSING
    style = "+z" + style_of(metric)
    return f"[{gain.mean - gain.margin:{style}}, {gain.mean + gain.margin:{style}}]"


def sentences(results: Results) -> Iterator[str]:
    """One for each model of each arm that has a `subject`."""
    for arm in results.arms:
        for role in ROLES if (subject := ARMS[arm].subject) else ():
            metric = results.about["headline"][role]
            start = f"{results.model_name(role)} ({results.name}, {results.facts['label']}):"
            if not (gain := gain_of(results, arm, role)):
                yield f"{start} {subject} diverged at every λ."
                continue
            size = f"{abs(gain.mean):{style_of(metric)}}"
            way = "worse" if gain.mean < 0 else "better"
            figure = f"{METRICS[metric]} is {size} {way} than the control's"
            if gain.margin is None:
                doubt = f"a verdict takes {FEWEST_SEEDS} seeds, not {len(results.seeds)}"
            else:
                doubt = f"95% interval of the gain {interval(gain, metric)}"
            yield f"{start} {PHRASES[gain.verdict].format(subject)} ({figure}; {doubt})."


def arms(results: Results) -> Table:
    rows: list[list[Cell]] = []
    notes = [
        results.data_note(),
        *caveats(results.facts),
        "A positive gain is better. The interval covers seeds and test examples, paired, and"
        " allows for the choice among λ. Dual inference is weighted on validation data.",
    ]
    for role in ROLES:
        metric = results.about["headline"][role]
        style = style_of(metric)
        lines = [(arm, False) for arm in results.arms]
        if not results.values("control", role, f"{metric}_{INFERENCE}").empty:
            lines += [(arm, True) for arm in ("control", "dsl")]
        for arm, with_inference in lines:
            values = results.values(arm, role, metric + f"_{INFERENCE}" * with_inference)
            cells: list[Cell] = [MISSING] * 4
            if gain := gain_of(results, arm, role, with_inference):
                cells = [
                    arm if with_inference else str(ARMS[arm].control),
                    Number(gain.mean, style=f"+z{style}"),
                    interval(gain, metric),
                    gain.verdict,
                ]
            name = arm + " with dual inference" * with_inference
            rows.append([model_label(results, role), name, summary(values, style), *cells])
        if results.values("control", role, f"gain_se_{metric}").empty:
            notes.append(
                f"{results.model_name(role)} gives no statistics for each example, so its interval"
                " covers the seeds only."
            )
    plus, control = (results.training_seconds(arm) for arm in ("plus", "plus_control"))
    if plus and control:
        notes.append(
            f"plus trained for {plus:,.0f} s a seed, and plus_control for {control:,.0f} s."
        )
        if control < 0.9 * plus:
            notes.append("For a fair comparison, raise plus.control_steps until the two are equal.")
    header = ["Model", "Arm", "Test", "Against", "Gain", "95% interval", "Verdict"]
    return Table(f"verdict_{results.name}", f"Every arm of {results.name}", header, rows, notes)
