"""`dualsl rehearse`."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd

from dualsl.workflow import lifecycle
from dualsl.workflow.home import HOME
from dualsl.workflow.rehearsal import REHEARSING, project

KEPT = ("report.html", "logs")
HEADINGS = {"gpu_gb": "GPU, GB", "host_gb": "RAM, GB", "seconds": "Time"}


def rehearse(command: list[str]) -> None:
    """`command` runs the workflow."""
    signal.signal(signal.SIGINT, lambda *_: None)  # Snakemake gets Ctrl-C too, and ends its jobs
    with subprocess.Popen(command, env=os.environ | {REHEARSING: "1"}) as workflow:
        signal.signal(signal.SIGTERM, lambda *_: workflow.terminate())
    if workflow.returncode or not lifecycle.FROZEN_PLAN.exists():
        sys.exit(workflow.returncode)
    plan = lifecycle.frozen_plan()
    folder = Path(plan.results)
    if not (plan.is_rehearsal and all(Path(folder, name).exists() for name in ("work", *KEPT))):
        return  # as after `-n` or `--until`

    jobs = pd.DataFrame(project(lifecycle.current_plan(HOME, plan.overrides), plan))
    stages = jobs.groupby(["experiment", "stage"], sort=False).agg(
        jobs=("seconds", "size"),
        gpu_gb=("gpu_gb", "max"),
        host_gb=("host_gb", "max"),
        seconds=("seconds", "sum"),
    )
    for path in folder.iterdir():  # its models take as much space as real ones
        if path.name not in KEPT:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    stages.to_csv(folder / "stages.csv", float_format="%.2f")
    print(describe(stages))


def describe(stages: pd.DataFrame) -> str:
    stages = stages.dropna(axis=1, how="all")
    table = stages.assign(seconds=stages["seconds"].map(duration)).reset_index()
    table = table.rename(columns=lambda name: HEADINGS.get(name, name.capitalize()))
    shown = table.astype(object).where(table.notna(), None)
    peaks = [
        f"{stages[column].max():.1f} GB of {memory}"
        for column, memory in (("gpu_gb", "GPU memory"), ("host_gb", "RAM"))
        if column in stages
    ]
    return (
        f"\n{shown.to_markdown(index=False, floatfmt='.1f')}\n\n"
        f"The largest job takes {' and '.join(peaks)}. At one job at a time, the study takes about"
        f" {duration(stages['seconds'].sum())}, or less where a stage stops early."
    )


def duration(seconds: float) -> str:
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} s"
