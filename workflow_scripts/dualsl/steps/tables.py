"""metrics.csv → every table, as .md, .csv and .tex."""

from collections.abc import Iterator
from pathlib import Path

from dualsl.arms import ARMS
from dualsl.reporting import comparisons
from dualsl.reporting.evidence import evidence
from dualsl.reporting.results import Results, by_task, load_results
from dualsl.reporting.table import Table
from dualsl.reporting.task_tables import tables
from dualsl.reporting.verdict import arms
from dualsl.workflow.spec import Spec


def run(spec: Spec) -> None:
    folder = Path(spec.results, "tables")
    folder.mkdir(exist_ok=True)
    for results in by_task(load_results(folder.parent)).values():
        for table in [*verdict_tables(results), *tables_of(results)]:
            table.write(folder)


def verdict_tables(results: list[Results]) -> list[Table]:
    return [table(experiment) for experiment in results for table in (arms, evidence)]


def tables_of(results: list[Results]) -> Iterator[Table]:
    yield from tables(results)
    for experiment in results:
        yield comparisons.sweep(experiment)
        if any(ARMS[arm].untrained for arm in experiment.arms):
            yield comparisons.cold_starts(experiment)
