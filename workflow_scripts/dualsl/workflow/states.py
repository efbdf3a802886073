"""Which of a plan's jobs are done, which are not, and why. This alone decides what runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from dualsl import digests
from dualsl.workflow import copies, reports
from dualsl.workflow.causes import causes_of, changes, key_of
from dualsl.workflow.fingerprint import Code
from dualsl.workflow.hardware import HERE
from dualsl.workflow.plan import Plan
from dualsl.workflow.spec import REPORTS, Record, Spec
from dualsl.workflow.store import Store, is_held

REASONS_SHOWN = 3


@dataclass
class JobState:
    spec: Spec
    state: Literal["done", "to restore", "running", "stopped", "stale", "to run"] = "to run"
    earlier: Record | None = None  # of what `work/` holds
    key: str | None = None  # unknown until its inputs are
    found: dict[str, Record] = field(default_factory=dict)  # results that serve, by hardware
    record: Record | None = None  # of the one among them that it will give
    hardware: str | None = None  # that it must train on, to be like the jobs it is compared with
    checkpoints: Path | None = None  # if it has started
    reasons: list[str] = field(default_factory=list)  # why an earlier result does not serve
    certain: bool = True  # or it is stale only if an input turns out different


class Survey:
    """`hardware` tells what this machine trains with. It is asked only where that matters."""

    def __init__(self, plan: Plan, hardware: Callable[[], str] | None) -> None:
        self.store = Store(plan.results, Code())
        self.jobs: dict[str, JobState] = {}
        specs = plan.specs.values()  # each comes after those that it needs
        last = [spec for spec in specs if spec.step == "evaluate" or spec.step in REPORTS]
        names = {spec.name for spec in last}
        for spec in specs:
            if spec.name not in names:
                self.add(spec)
        self.match_hardware(hardware)
        for spec in last:
            self.add(spec)
        digests.save_remembered()

    def add(self, spec: Spec) -> None:
        job = self.jobs[spec.name] = JobState(spec)
        inputs = {need: self.jobs[name] for need, name in spec.needs.items()}
        records = {need: own.record for need, own in inputs.items() if own.record}
        ready = len(records) == len(inputs)
        if spec.step in REPORTS:
            job.record = reports.current_record(spec, records) if ready else None
            job.state = "done" if job.record else "to run"
            return
        job.earlier = copies.read_record(spec.output)
        try:
            causes = causes_of(spec, records) if ready else None
        except OSError:  # a download is yet to come
            causes = None
        if causes:
            job.key = key_of(causes)
            job.found = self.store.find(spec, job.key)
        self.choose(job, next(iter(job.found), None))
        if job.record:
            return
        if job.earlier:
            job.reasons = list(dict.fromkeys(changes(spec, causes, job.earlier, self.store.code)))
        if spec.output.exists() and causes and not job.reasons:
            job.reasons = [f"the result of {short_name(spec)} is damaged"]
        job.certain = bool(job.reasons) or ready or not job.earlier
        for need, own in inputs.items():
            if job.earlier and own.state == "to run" and need in job.earlier["inputs"]:
                missing = f"the result of {short_name(own.spec)} is missing"
                own.reasons = own.reasons or [
                    "start changed" if own.spec.step == "adopt" else missing
                ]
            if spec.output.exists() and not own.record:
                job.reasons += [reason for reason in own.reasons if reason not in job.reasons]
                changes_for_sure = own.spec.trains or own.spec.step == "score"
                job.certain |= changes_for_sure and own.certain and not is_mending(own)

    def choose(self, job: JobState, hardware: str | None) -> None:
        """Takes its result from that hardware, if there is one."""
        job.record = None if hardware is None else job.found.get(hardware)
        if job.record:
            whole = job.record == job.earlier and copies.is_whole(
                job.spec.output, job.record["files"]
            )
            job.state = "done" if whole else "to restore"
            return
        job.state = "stale" if job.spec.output.exists() else "to run"
        for folder in self.store.folders[job.key] if job.key else ():
            if is_held(folder / "lock"):
                job.state, job.checkpoints = "running", folder
            elif job.state != "running" and any(folder.glob("step-*.pt")):
                job.state, job.checkpoints = "stopped", folder

    def match_hardware(self, hardware: Callable[[], str] | None) -> None:
        """Arms that are compared must have run alike. Unless they have, all run on this machine."""
        comparisons = defaultdict(list)
        for job in self.jobs.values():
            if job.spec.comparison:
                comparisons[job.spec.comparison].append(job)
        for jobs in comparisons.values():
            shared = [kind for kind in jobs[0].found if all(kind in job.found for job in jobs)]
            if shared:
                for job in jobs:
                    self.choose(job, shared[0])
            elif hardware:
                here = hardware() if any(job.found for job in jobs) else HERE
                for job in jobs:
                    if job.found and here not in job.found:
                        kinds = " or ".join(job.found)
                        job.reasons = [
                            f"compared arms must run alike, and the earlier ones ran as {kinds}"
                            + f", not {here}" * (here != HERE)
                        ]
                        job.certain = here != HERE
                    job.hardware = HERE
                    self.choose(job, here)


def is_mending(job: JobState) -> bool:
    """It will likely give the very result that it gave before."""
    return all(reason.endswith(("damaged", "missing")) for reason in job.reasons)


def short_name(spec: Spec) -> str:
    return spec.name.partition("/")[2]


def retraining(jobs: Iterable[JobState]) -> Iterator[str]:
    """A line for each experiment that has models to train again."""
    experiments = defaultdict(list)
    for job in jobs:
        if job.spec.trains and job.reasons and not job.record:
            experiments[job.spec.name.partition("/")[0]].append(job)
    for name, own in experiments.items():
        reasons = list(dict.fromkeys(reason for job in own for reason in job.reasons))
        listed = " and ".join(reasons[:REASONS_SHOWN])
        if more := len(reasons[REASONS_SHOWN:]):
            listed += f", and for {more} more reason{'s' * (more > 1)}"
        count = f"{len(own)} job{'s' * (len(own) > 1)}"
        if not all(job.certain for job in own):
            count = f"up to {count}"
        yield f"{name}: {count}, because {listed}."
