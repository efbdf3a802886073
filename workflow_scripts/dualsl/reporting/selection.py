"""Which λ of a sweep is reported. Only validation figures are read."""

import pandas as pd

from dualsl.metrics import merit
from dualsl.workflow.runs import ROLES


def mark_selected(rows: pd.DataFrame, headline: dict[str, str]) -> pd.Series:
    """For one experiment's rows: false where a λ lost, or diverged on any seed."""
    selected = pd.Series(True, rows.index)
    for _, sweep in rows[rows["lambda_scale"] > 0].groupby(["variant", "arm"]):
        valid = sweep[sweep["split"] == "valid"]
        ranks = {
            scale: rank(run, headline)
            for scale, run in valid.groupby("lambda_scale")
            if "diverged" not in set(run["metric"])
        }
        winner = max(ranks, key=ranks.__getitem__, default=None)  # the smallest λ wins a tie
        selected.loc[sweep.index] = sweep["lambda_scale"] == winner
    return selected


def rank(valid: pd.DataFrame, headline: dict[str, str]) -> tuple[float, ...]:
    """Means over seeds. Models with one metric count equally; otherwise the primal decides."""
    means = valid.groupby(["model", "metric"])["value"].mean()
    primal, dual = (merit(headline[role], means[role, headline[role]]) for role in ROLES)
    return (primal + dual,) if headline["primal"] == headline["dual"] else (primal, dual)


def rank_arms(rows: pd.DataFrame, headline: dict[str, str]) -> list:
    """Each (variant, arm), the best on validation first: `dualsl predict` uses that one."""
    valid = rows[rows["selected"] & (rows["split"] == "valid")]
    ranks = {key: rank(run, headline) for key, run in valid.groupby(["variant", "arm"])}
    return sorted(ranks, key=ranks.__getitem__, reverse=True)
