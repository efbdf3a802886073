"""The λ curves, for a task with no figures of its own."""

from collections.abc import Iterator

from dualsl.reporting.curves import Plot, lambda_curve
from dualsl.reporting.results import Results


def figures(results: list[Results]) -> Iterator[Plot]:
    for each in results:
        yield lambda_curve(f"lambda_{each.name}", each)
