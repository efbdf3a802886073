"""The tables and figures → report.html, and its opening sentences as verdict.txt."""

from pathlib import Path

from dualsl.arms import ARMS
from dualsl.files import write_lines
from dualsl.reporting.caveats import caveats
from dualsl.reporting.findings import sentences
from dualsl.reporting.page import render
from dualsl.reporting.results import load_results
from dualsl.steps.tables import evidence_tables, result_tables
from dualsl.workflow.spec import VERDICT, Spec

SHARED_START = (
    "Both members of ensemble_control continue the one `start` model. They are more alike than two"
    " models trained apart, so the gain of plus over them may be too large."
)


def run(spec: Spec) -> None:
    folder = Path(spec.results)
    everything = load_results(folder)
    verdicts, notices = list(sentences(everything)), []
    for results in everything:
        name, about = results.about["name"], results.about
        notices += [f"{name}. {line}" for line in caveats(about["facts"])]
        notices += [f"{name}. {line}. Run the workflow again." for line in about["unalike"]]
        if about["starts"] and any(ARMS[arm].ensemble for arm in results.arms):
            notices.append(f"{name}. {SHARED_START}")
    evidence = {results.name: evidence_tables(results) for results in everything}
    tables = list(result_tables(everything))
    page = render(folder, everything, verdicts, list(dict.fromkeys(notices)), tables, evidence)
    (folder / "report.html").write_text(page, encoding="utf-8")
    write_lines(folder / VERDICT, verdicts)
