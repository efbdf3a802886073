"""metrics.csv → every table, as .md, .csv and .tex."""

from collections.abc import Iterator
from pathlib import Path

from dualsl.reporting import comparisons
from dualsl.reporting.evidence import evidence
from dualsl.reporting.results import Results, by_task, load_results
from dualsl.reporting.table import Table
from dualsl.reporting.verdict import arms
from dualsl.tasks.lookup import task_module
from dualsl.workflow.spec import Spec


def run(spec: Spec) -> None:
    folder = Path(spec.results, "tables")
    folder.mkdir(exist_ok=True)
    for task, results in by_task(load_results(folder.parent)).items():
        for table in [*verdict_tables(results), *tables_of(task, results)]:
            table.write(folder)


def verdict_tables(results: list[Results]) -> list[Table]:
    return [table(each) for each in results for table in (arms, evidence)]


def tables_of(task: str, results: list[Results]) -> Iterator[Table]:
    yield from task_module(task, "tables").tables(results)
    for each in results:
        yield comparisons.sweep(each)
        if each.rows["arm"].str.startswith("cold_").any():
            yield comparisons.cold_starts(each)
