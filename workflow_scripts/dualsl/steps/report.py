"""The tables and figures → report.html."""

from pathlib import Path

from dualsl.reporting.page import render
from dualsl.reporting.results import by_task, load_results
from dualsl.steps.tables import tables_of
from dualsl.workflow.spec import Spec


def run(spec: Spec) -> None:
    folder = Path(spec.results)
    tasks = by_task(load_results(folder))
    tables = {task: list(tables_of(task, results)) for task, results in tasks.items()}
    (folder / "report.html").write_text(render(folder, tables), encoding="utf-8")
