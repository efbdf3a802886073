"""Which of a plan's jobs are done, which are not, and why. This alone decides what runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from dualsl import digests
from dualsl.locks import is_held
from dualsl.workflow import copies, reports
from dualsl.workflow.causes import Causes, causes_of, changes, key_of
from dualsl.workflow.fingerprint import Code
from dualsl.workflow.hardware import HERE
from dualsl.workflow.plan import Plan
from dualsl.workflow.spec import REPORTS, Record, Spec
from dualsl.workflow.store import Store

REASONS_SHOWN = 3
AFTER_TRAINING = ("evaluate", *REPORTS)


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
        self.code = Code()
        self.store = Store(plan.results, self.code)
        self.jobs: dict[str, JobState] = {}
        for spec in plan.specs.values():  # each comes after those that it needs
            if spec.step not in AFTER_TRAINING:
                self.add(spec)
        self.match_hardware(hardware)
        for spec in plan.specs.values():
            if spec.step in AFTER_TRAINING:
                self.add(spec)
        digests.save_remembered()

    def add(self, spec: Spec) -> None:
        job = self.jobs[spec.name] = JobState(spec)
        inputs = {need: self.jobs[name] for need, name in spec.needs.items()}
        records = {need: source.record for need, source in inputs.items() if source.record}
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
        if not job.record and spec.output.exists():
            self.explain(job, causes, inputs)

    def explain(self, job: JobState, causes: Causes | None, inputs: dict[str, JobState]) -> None:
        """Why its earlier result does not serve: for its own reasons, and for its inputs'."""
        reasons = list(changes(job.spec, causes, job.earlier, self.code)) if job.earlier else []
        if causes and not reasons:
            reasons = [f"the result of {short_name(job.spec)} is damaged"]
        job.certain = bool(reasons)
        for need, source in inputs.items():
            if source.record:
                continue
            had_it = job.earlier is not None and need in job.earlier["inputs"]
            if had_it and source.state == "to run" and not source.reasons:
                missing = f"the result of {short_name(source.spec)} is missing"
                source.reasons = ["start changed" if source.spec.step == "adopt" else missing]
            reasons += source.reasons
            job.certain |= will_differ(source)
        job.reasons = list(dict.fromkeys(reasons))

    def choose(self, job: JobState, hardware: str | None) -> None:
        """Takes its result from that hardware, if there is one."""
        job.record = None if hardware is None else job.found.get(hardware)
        if job.record:
            published = job.record == job.earlier
            whole = published and copies.is_whole(job.spec.output, job.record["files"])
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
                    self.require_hardware(job, here)

    def require_hardware(self, job: JobState, here: str) -> None:
        if job.found and here not in job.found:
            reason = f"compared arms must run alike, and the earlier ones ran as {min(job.found)}"
            job.reasons = [reason if here == HERE else f"{reason}, not {here}"]
            job.certain = here != HERE
        job.hardware = HERE
        self.choose(job, here)


def will_differ(job: JobState) -> bool:
    """From its earlier result. Data that is prepared again may not, nor a result that is mended."""
    mended = all(reason.endswith(("damaged", "missing")) for reason in job.reasons)
    return job.certain and not mended and (job.spec.trains or job.spec.step in ("score", "sweep"))


def short_name(spec: Spec) -> str:
    return spec.name.partition("/")[2]


def retraining(jobs: Iterable[JobState]) -> Iterator[str]:
    """A line for each experiment that has models to train again."""
    experiments = defaultdict(list)
    for job in jobs:
        if job.spec.trains and job.reasons and not job.record:
            experiments[job.spec.name.partition("/")[0]].append(job)
    for name, stale in experiments.items():
        count = "1 job" if len(stale) == 1 else f"{len(stale)} jobs"
        if not all(job.certain for job in stale):
            count = f"up to {count}"
        yield f"{name}: {count}, {because(stale)}."


def because(jobs: Iterable[JobState]) -> str:
    reasons = list(dict.fromkeys(reason for job in jobs for reason in job.reasons))
    if len(reasons) > REASONS_SHOWN + 1:
        reasons[REASONS_SHOWN:] = [f"{len(reasons) - REASONS_SHOWN} other things changed"]
    return f"because {' and '.join(reasons) or 'the settings ask for another'}"
