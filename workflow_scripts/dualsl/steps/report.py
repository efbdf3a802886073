"""The tables and figures → report.html."""

from pathlib import Path

from dualsl.reporting.caveats import caveats
from dualsl.reporting.page import render
from dualsl.reporting.results import by_task, load_results
from dualsl.reporting.verdict import sentences
from dualsl.steps.tables import tables_of, verdict_tables
from dualsl.workflow.spec import Spec


def run(spec: Spec) -> None:
    folder = Path(spec.results)
    everything = load_results(folder)
    tables = {task: list(tables_of(results)) for task, results in by_task(everything).items()}
    verdicts = [sentence for experiment in everything for sentence in sentences(experiment)]
    notices = []
    for name, about in {
        experiment.about["name"]: experiment.about for experiment in everything
    }.items():
        notices += [f"{name}. {line}" for line in caveats(about["facts"])]
        notices += [f"{name}. {line}. Run the workflow again." for line in about["unalike"]]
    page = render(folder, verdicts, notices, verdict_tables(everything), tables)
    (folder / "report.html").write_text(page, encoding="utf-8")
