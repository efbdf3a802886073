"""`dualsl status`."""

from argparse import Namespace
from collections import Counter
from pathlib import Path

from dualsl.cli.config import parse_settings
from dualsl.locks import is_held
from dualsl.workflow import lifecycle
from dualsl.workflow.home import HOME
from dualsl.workflow.spec import REPORTS
from dualsl.workflow.states import JobState, Survey, retraining
from dualsl.workflow.time_left import is_timed, pace_of, seconds_left


def main(arguments: Namespace) -> None:
    active = is_held(lifecycle.RUN_LOCK)
    if active and not arguments.config and lifecycle.FROZEN_PLAN.exists():
        plan = lifecycle.frozen_plan()
    else:
        plan = lifecycle.current_plan(HOME, parse_settings(arguments.config))
    experiments: dict[str, list[JobState]] = {}
    states = Survey(plan, None if active else lifecycle.probe_for(plan)).jobs
    for name in plan.specs:
        if name not in REPORTS:
            experiments.setdefault(name.partition("/")[0], []).append(states[name])

    print(f"{plan.results}: {'a' if active else 'no'} run is active.")
    for name, jobs in experiments.items():
        counts = Counter(job.state for job in jobs)
        print(f"\n{name}: {', '.join(f'{count} {state}' for state, count in counts.items())}")
        for job in jobs:
            share = f" ({done:.0%})" if 0 < (done := pace_of(job).share) < 1 else ""
            print(f"  {job.state + share:15}{job.spec.name.partition('/')[2]}")
    if again := list(retraining(states.values())):
        print("\nTo train again:", *again, sep="\n  ")

    # An active run will soon know every model's pace. Otherwise a rough figure must do.
    left = [
        None if active and not is_timed(jobs) else seconds_left(jobs)
        for jobs in experiments.values()
    ]
    running = sum(job.state == "running" for jobs in experiments.values() for job in jobs)
    if all(job.state == "done" for jobs in experiments.values() for job in jobs):
        report = Path(plan.results, "report.html")
        current = states["report"].state == "done"
        print(
            f"\nReport: {report.absolute()}" if current else "\nOnly the report is left to write."
        )
    elif None in left and not any(left):
        print("\nTime left: not known until each kind of model has trained for a minute.")
    else:
        minutes = sum(filter(None, left)) / max(1, running) / 60
        pace = f"{running} jobs" if running > 1 else "one job"
        untimed = ", and more for the experiments that are not yet timed" * (None in left)
        print(f"\nTime left: about {max(1, round(minutes)):,} min at {pace} at a time{untimed}.")
