"""Which λ of a sweep is reported. Only validation figures are read."""

import pandas as pd

from dualsl.arms import ARMS, ROLES
from dualsl.metrics.metric import Metric

ARM = ["variant", "arm", "lambda_scale"]


def mark_selected(rows: pd.DataFrame, headline: dict[str, Metric]) -> pd.Series:
    """For one experiment's rows: false where a λ lost, or diverged on any seed."""
    selected = pd.Series(True, rows.index)
    swept = rows[rows["lambda_scale"] > 0]
    leaders = swept["arm"].map(lambda arm: ARMS[arm].lambda_of or arm)
    for (_, leader), sweep in swept.groupby([swept["variant"], leaders]):
        valid = sweep[(sweep["split"] == "valid") & (sweep["arm"] == leader)]
        ranks = {
            scale: rank(run, headline)
            for scale, run in valid.groupby("lambda_scale")
            if "diverged" not in set(run["metric"])
        }
        winner = max(ranks, key=ranks.__getitem__, default=None)  # the smallest λ wins a tie
        selected.loc[sweep.index] = sweep["lambda_scale"] == winner
    diverged = swept["metric"].eq("diverged").groupby([swept[key] for key in ARM]).transform("any")
    selected.loc[diverged.index[diverged]] = False
    return selected


def rank(
    valid: pd.DataFrame, headline: dict[str, Metric], lead: str = "primal"
) -> tuple[float, ...]:
    """Means over seeds. Models with one metric count equally; otherwise the `lead` decides."""
    means = valid.groupby(["model", "metric"])["value"].mean()
    primal, dual = (headline[role].sign * means[role, headline[role].name] for role in ROLES)
    if headline["primal"] == headline["dual"]:
        return (primal + dual,)
    return (primal, dual) if lead == "primal" else (dual, primal)


def rank_arms(rows: pd.DataFrame, headline: dict[str, Metric], role: str) -> list:
    """Each (variant, arm), the best on validation first: `dualsl predict` uses that one.

    An arm that is only evidence, such as the placebo, comes last.
    """
    valid = rows[rows["selected"] & (rows["split"] == "valid")]
    ranks = {key: rank(run, headline, role) for key, run in valid.groupby(["variant", "arm"])}
    return sorted(ranks, key=lambda key: (ARMS[key[1]].predicts, ranks[key]), reverse=True)
