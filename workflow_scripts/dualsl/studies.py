"""Whole studies, from a script or a notebook."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dualsl.data.readers.settings import read_yaml
from dualsl.errors import UserError, unknown
from dualsl.workflow.home import HOME

if TYPE_CHECKING:
    import pandas as pd


class Study(NamedTuple):
    metrics: "pd.DataFrame"  # the rows of metrics.csv
    verdicts: "pd.DataFrame"  # each arm's gain over its control, on test data


def run(folder: str | os.PathLike[str] = ".", options: Sequence[str] = ()) -> Study:
    """Does `dualsl run OPTIONS` in the folder, and gives the results of the preset that ran."""
    if isinstance(options, str):
        raise TypeError("expected a list of options, not one string")
    if not Path(folder).is_dir():
        raise UserError(f"there is no folder {folder}.")
    command = [sys.executable, "-m", "dualsl", "run", *options]
    said = ""
    # Through Python's own stream, which is the one that a notebook shows.
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as workflow:
        for line in workflow.stderr or ():
            print(line, end="", file=sys.stderr)
            said = line.removeprefix("Error: ").strip() if line.startswith("Error: ") else said
    if workflow.returncode:
        raise UserError(said or f"the run in {folder} failed, as its output says.")
    return results(folder, preset_of(Path(folder), options))


def preset_of(folder: Path, options: Sequence[str]) -> str | None:
    files = (path for path in (HOME / "config.yaml", folder / "config.yaml") if path.exists())
    named = [read_yaml(path).get("preset") for path in files]
    named += [word.removeprefix("preset=") for word in options if word.startswith("preset=")]
    return next(filter(None, reversed(named)), None)


def results(folder: str | os.PathLike[str] = ".", preset: str | None = None) -> Study:
    """Those that a project's latest run wrote. Name the `preset` if several have results."""
    import pandas as pd

    from dualsl.reporting.results import load_results
    from dualsl.reporting.verdict import comparisons

    finished = sorted(path.parent.name for path in Path(folder).glob("results/*/metrics.csv"))
    if not finished:
        raise UserError(f"{folder} has no results. Run `dualsl run` there first.")
    if preset and preset not in finished:
        raise UserError(unknown("preset with results:", preset, finished))
    if not preset and len(finished) > 1:
        raise UserError(f"{' and '.join(finished)} have results. Choose one with `preset`.")
    experiments = load_results(Path(folder, "results", preset or finished[0]))
    verdicts = [
        {
            "experiment": experiment.experiment,
            **experiment.cell,
            "variant": experiment.variant,
            "model": line.role,
            "split": line.split,
            "metric": line.metric.name,
            "arm": line.pairing.arm,
            "dual_inference": line.with_inference,
            "value": line.values.mean(),
            "against": line.pairing.against,
            "gain": line.gain.mean,
            "margin": float("nan") if line.gain.margin is None else line.gain.margin,
            "verdict": line.gain.verdict,
        }
        for experiment in experiments
        for line in comparisons(experiment)
        if line.gain
    ]
    metrics = pd.concat(experiment.rows for experiment in experiments).sort_index()
    return Study(metrics, pd.DataFrame(verdicts))
