"""What the penalty did to the models, to read beside the verdict."""

from collections.abc import Iterator

import pandas as pd

from dualsl.arms import ARMS, DSL, ROLES
from dualsl.reporting.comparisons import summary
from dualsl.reporting.results import Results
from dualsl.reporting.table import MISSING, Cell, Table

NOTES = [
    "Weight shift: by how much the arm's λ moves the median training example's weight in the"
    " gradient. Length ratio: the outputs' tokens over the references'. Losses are in nats an"
    " example, without dropout; the training loss is of up to 2,000 examples. The paper's"
    " Appendix A argues that DSL narrows the difference."
]
TRUTH_NOTE = "The distance is the Kullback-Leibler divergence, estimated on the test pairs."


def measures(results: Results, arm: str) -> Iterator[tuple[str, pd.Series, str]]:
    """Each row's label, values by seed, and style."""
    for label, metric in (("Gap, mean", "gap_mean"), ("Gap, standard deviation", "gap_sd")):
        yield label, results.values(arm, "pair", metric), "z.2f"
    scale = next(iter(results.where(arm=arm, selected=True)["lambda_scale"]), 0)
    if ARMS[arm].objective != DSL or ARMS[arm].options.get("true_marginals"):
        # The shift is measured for the squared gap, with the learned marginals.
        scale = 0
    for role in ROLES:
        name = results.model_name(role)
        train, test = (results.values(arm, role, "nll", split) for split in ("train", "test"))
        shifts = scale * results.values(arm, role, "weight_shift", "train")
        yield f"{name}: weight shift (%)", shifts if scale else shifts.iloc[:0], ".1f"
        yield f"{name}: length ratio", results.values(arm, role, "length_ratio"), ".3f"
        style = ".3f" if results.values("baseline", role, "nll").mean() < 5 else ".2f"
        yield f"{name}: training loss", train, style
        yield f"{name}: test loss", test, style
        yield f"{name}: test − training", test - train, f"z{style}"
        yield f"{name}: distance from the truth", results.values(arm, role, "kl"), "z.3f"


def evidence(results: Results) -> Table:
    arms = [arm for arm in results.arms if ARMS[arm].in_evidence]
    rows: list[list[Cell]] = [
        [
            row[0][0],
            *(MISSING if values.empty else summary(values, style) for _, values, style in row),
        ]
        for row in zip(*(measures(results, arm) for arm in arms), strict=True)
        if not all(values.empty for _, values, _ in row)
    ]
    notes = [results.data_note(), *NOTES, *filter(None, (ARMS[arm].note for arm in arms))]
    notes += [TRUTH_NOTE] * (not results.where(metric="kl").empty)
    title = f"The evidence for {results.title}"
    return Table(f"evidence_{results.name}", title, ["Measure", *arms], rows, notes)
