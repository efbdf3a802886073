"""metrics.csv → every table, as .md, .csv and .tex."""

from collections.abc import Iterator
from pathlib import Path

from dualsl.arms import ARMS
from dualsl.reporting import comparisons
from dualsl.reporting.evidence import evidence
from dualsl.reporting.grid_table import grid_table
from dualsl.reporting.results import Results, by_task, grids, load_results
from dualsl.reporting.table import Table
from dualsl.reporting.task_tables import tables
from dualsl.reporting.verdict import arms
from dualsl.workflow.spec import Spec


def run(spec: Spec) -> None:
    folder = Path(spec.results, "tables")
    folder.mkdir(exist_ok=True)
    everything = load_results(folder.parent)
    behind = [table for results in everything for table in evidence_tables(results)]
    for table in [*result_tables(everything), *behind]:
        table.write(folder)


def result_tables(everything: list[Results]) -> Iterator[Table]:
    yield from map(grid_table, grids(everything))
    for results in by_task(everything).values():
        yield from tables(results)
    for experiment in everything:
        if any(ARMS[arm].untrained for arm in experiment.arms):
            yield comparisons.cold_starts(experiment)


def evidence_tables(results: Results) -> list[Table]:
    return [arms(results), evidence(results), comparisons.sweep(results)]
