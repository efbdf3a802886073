"""Which of a plan's jobs are done, and how long the others will take."""

from contextlib import suppress
from dataclasses import dataclass
from statistics import mean
from typing import Literal

from dualsl.files import read_json
from dualsl.workflow.plan import Plan
from dualsl.workflow.spec import RECORD, REPORTS, Spec
from dualsl.workflow.store import Entry, folder_for, is_held

SCORING_COST = 1 / 3  # of a pass without gradients, against one with
EVALUATION_EXAMPLES = 10  # decoding an example costs as much as training on so many


@dataclass
class JobState:
    spec: Spec
    state: Literal["done", "running", "stopped", "stale", "to run"]
    share: float = 0  # how much of it is done
    seconds: float | None = None  # that all of it takes, where known


def job_states(plan: Plan) -> dict[str, JobState]:
    states: dict[str, JobState] = {}
    for name, spec in plan.specs.items():  # each comes after those that it needs
        if spec.step not in REPORTS:
            ready = all(states[need].state == "done" for need in spec.needs.values())
            states[name] = state_of(spec, ready)
    return states


def state_of(spec: Spec, ready: bool) -> JobState:
    record = spec.output / RECORD
    job = JobState(spec, "stale" if record.exists() else "to run")
    # What a running job writes may be absent, or half written.
    with suppress(OSError, ValueError):
        if ready:
            entry = Entry(spec)
            if record.exists() and folder_for(spec.results, read_json(record)) == entry.folder:
                return JobState(spec, "done", 1, read_json(record)["seconds"])
            if is_held(entry.folder / "lock"):
                job.state = "running"
            elif any(entry.folder.glob("step-*.pt")):
                job.state = "stopped"
            if job.state in ("running", "stopped"):
                pace = read_json(entry.folder / "progress.json")
                job.share = pace["step"] / pace["steps"]
                job.seconds = pace["steps"] * pace["seconds_a_step"]
    return job


def work_of(spec: Spec) -> dict[str, float]:
    """For each model, how many examples the job trains on, or their equal in other work."""
    counts, settings = read_json(spec.input("data") / "data.json")["counts"], spec.settings
    if spec.step == "score":
        examples = min(counts["train"], settings["examples"] or counts["train"])
        return {role: SCORING_COST * examples for role in spec.needs if role != "data"}
    if spec.step == "evaluate":
        held_out = (sum(counts.values()) - counts["train"]) * len(settings["runs"])
        cost = (
            EVALUATION_EXAMPLES * SCORING_COST if "beam" in settings["evaluation"] else SCORING_COST
        )
        return dict.fromkeys(["primal", "dual"], cost * held_out)
    if not (training := settings.get("training")):
        return {}
    examples = training["epochs"] * min(counts["train"], training["examples"] or counts["train"])
    examples = min(examples, (training["max_steps"] or examples) * training["batch_size"])
    return dict.fromkeys(settings["learners"], examples * settings.get("own", {}).get("samples", 1))


def seconds_left(jobs: list[JobState]) -> float | None:
    """For one experiment, one job after another. None until one of its models has been timed.

    A job that has not started goes at the pace of those that trained the same model alone.
    """
    if all(job.state == "done" for job in jobs):
        return 0
    if jobs[0].state != "done":  # its data
        return None
    work = {job.spec.name: work_of(job.spec) for job in jobs[1:]}
    paces = {
        role: job.seconds / examples
        for job in jobs[1:]
        if job.seconds is not None and job.spec.step == "train" and len(work[job.spec.name]) == 1
        for role, examples in work[job.spec.name].items()
    }
    if not paces:
        return None

    def expected(job: JobState) -> float:
        usual = paces.get("primal", mean(paces.values()))
        return sum(paces.get(role, usual) * amount for role, amount in work[job.spec.name].items())

    return sum(
        (1 - job.share) * (expected(job) if job.seconds is None else job.seconds)
        for job in jobs[1:]
    )
