"""Table 4, and the generators' further metrics."""

from collections.abc import Iterator

from dualsl.reporting.comparisons import labelled_comparison, labelled_details
from dualsl.reporting.results import Results
from dualsl.reporting.table import Table


def tables(results: list[Results]) -> Iterator[Table]:
    yield labelled_comparison("table4_images", "Table 4. Images, on test data", results)
    classes = (name for each in results for name in each.facts["classes"])
    by_class = {f"bpd_{name}": f"Bits/dim, {name}" for name in classes}
    yield labelled_details("images_details", results, by_class)
