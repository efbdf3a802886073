"""The main table of a user's own task."""

from collections.abc import Iterator

from dualsl.reporting.comparisons import comparison, headline_lines
from dualsl.reporting.results import Results
from dualsl.reporting.table import Table


def tables(results: list[Results]) -> Iterator[Table]:
    task = results[0].about["task"]
    yield comparison(f"results_{task}", "Results on test data", headline_lines(results))
