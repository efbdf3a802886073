"""How long a plan's remaining jobs will take."""

from statistics import mean
from typing import NamedTuple

from dualsl.arms import ROLES
from dualsl.files import read_json
from dualsl.workflow.spec import Spec
from dualsl.workflow.states import JobState

SCORING_COST = 1 / 3  # of a pass without gradients, against one with
EVALUATION_EXAMPLES = 10  # decoding an example costs as much as training on so many


class Pace(NamedTuple):
    share: float  # how much of the job is done
    seconds: float | None  # that all of it takes, where known


def pace_of(job: JobState) -> Pace:
    if job.record:
        return Pace(1, job.record["seconds"])
    try:
        progress = read_json(job.checkpoints / "progress.json") if job.checkpoints else {}
        steps = progress["steps"]
        return Pace(progress["step"] / steps, steps * progress["seconds_a_step"])
    except (OSError, ValueError, KeyError):  # absent, or half written
        return Pace(0, None)


def work_of(spec: Spec, counts: dict[str, int]) -> dict[str, float]:
    """For each model, how many examples the job trains on, or their equal in other work."""
    settings = spec.settings
    if spec.step == "score":
        examples = min(counts["train"], settings["examples"] or counts["train"])
        if settings["held_out"]:
            examples = sum(counts.values()) - counts["train"]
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
    examples = max(examples, training["min_steps"] * training["batch_size"])
    examples = min(examples, (training["max_steps"] or examples) * training["batch_size"])
    options = settings.get("options", {})
    for_each = options.get("samples", 1) + options.get("synthetic", 0)
    return dict.fromkeys(settings["learners"], examples * for_each)


def seconds_for(work: dict[str, float], paces: dict[str, float]) -> float:
    """`paces` are some models' seconds an example."""
    usual = paces.get("primal", mean(paces.values()))
    return sum(paces.get(role, usual) * examples for role, examples in work.items())


def is_timed(jobs: list[JobState]) -> bool:
    """Whether each kind of primal and dual model has a pace, since one says little of another's."""
    paces: dict[str, bool] = {}
    for job in jobs:
        for role, learner in job.spec.settings.get("learners", {}).items():
            if job.spec.step == "baseline" and role in ROLES:
                model = str(learner["model"])
                paces[model] = paces.get(model) or pace_of(job).seconds is not None
    return all(paces.values())


def seconds_left(jobs: list[JobState]) -> float | None:
    """For one experiment, one job after another. None until one of its models has been timed.

    A job that has not started goes at the pace of those that trained the same model alone.
    """
    if all(job.record for job in jobs):
        return 0
    if jobs[0].state != "done":  # its data
        return None
    counts = read_json(jobs[0].spec.output / "data.json")["counts"]
    work = {job.spec.name: work_of(job.spec, counts) for job in jobs[1:]}
    paces = {
        role: seconds / examples
        for job in jobs[1:]
        if (seconds := pace_of(job).seconds) is not None
        and job.spec.step in ("marginal", "baseline")
        for role, examples in work[job.spec.name].items()
    }
    if not paces:
        return None

    def left(job: JobState) -> float:
        share, seconds = pace_of(job)
        if seconds is None:
            seconds = seconds_for(work[job.spec.name], paces)
        return (1 - share) * seconds

    return sum(map(left, jobs[1:]))
