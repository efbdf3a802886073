"""Figure 1."""

from collections.abc import Iterator

from dualsl.reporting.curves import Plot, lambda_curve, training_curve
from dualsl.reporting.results import Results


def figures(results: list[Results]) -> Iterator[Plot]:
    for each in results:
        yield lambda_curve(f"figure1a_{each.name}", each)
        remark = "Decoded with valid_beam, which is greedy unless set, so below the tables' BLEU."
        yield training_curve(f"figure1b_{each.name}", each, remark)
