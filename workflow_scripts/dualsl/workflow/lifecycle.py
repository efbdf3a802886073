"""What happens as one run of the workflow starts and ends."""

import os
import shutil
import signal
import sys
import textwrap
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, Timeout

from dualsl.digests import has_digest
from dualsl.errors import UserError
from dualsl.files import read_lines, write_json
from dualsl.garbage import lasting_objects
from dualsl.locks import lock_at, seconds_to_free
from dualsl.tasks.lookup import BUILT_IN
from dualsl.workflow import copies, earlier_models, hardware
from dualsl.workflow.config import Config, load_config
from dualsl.workflow.fingerprint import Code
from dualsl.workflow.messages import INTERRUPTED
from dualsl.workflow.plan import Plan, make_plan
from dualsl.workflow.rehearsal import REHEARSING, rehearsal_plan
from dualsl.workflow.spec import REPORTS, VERDICT
from dualsl.workflow.states import Survey, retraining
from dualsl.workflow.store import Store

STATE = Path(".snakemake/dualsl")
RUN_LOCK = STATE / "lock"
NOTICES = STATE / "notices"
FROZEN_PLAN = STATE / "plan.json"  # for cluster jobs, which would otherwise read the config anew
# The input and the output of the rule `spec`. The output is always made to look the older.
SPEC_TRIGGER, SPECS_WRITTEN = STATE / "trigger", STATE / "specs-written"
OVERRIDES = "specs/overrides.json"  # in the preset's folder: the `--config` that gave its models
REAL_DATA = "--cores 2 --config preset=small experiments=[en-de] seeds=[1]"

_held: list[BaseFileLock] = []  # until the run ends, however it does


def current_config(home: Path, overrides: dict[str, Any]) -> Config:
    """`home` holds the Snakefile. A config.yaml in the working folder goes on top of its own."""
    files = [home / "config.yaml", Path("config.yaml")]
    return load_config(home / "presets", files, overrides)


def current_plan(home: Path, overrides: dict[str, Any]) -> Plan:
    return make_plan(current_config(home, overrides))


def probe_for(plan: Plan) -> Callable[[], str]:
    if plan.use_gpu is None:
        return lambda: hardware.HERE
    return lambda: hardware.probe(bool(plan.use_gpu), plan.options["precision"])


@lasting_objects()  # syntax trees and records, whose search would take a fifth of the time
def plan_or_exit(home: Path, overrides: dict[str, Any], use_gpu: bool | None, dry: bool) -> Plan:
    """With the jobs that are stale. On a cluster, `use_gpu` is None."""
    try:
        config = current_config(home, overrides)
        if REHEARSING in os.environ:
            on_cpu = use_gpu is not None and "cpu" in hardware.probe(use_gpu, "auto")
            plan = rehearsal_plan(config, "cpu" if on_cpu else "gpu")
        else:
            plan = make_plan(config)
        plan.overrides, plan.use_gpu = dict(overrides), use_gpu
        jobs = Survey(plan, probe_for(plan)).jobs
    except UserError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print(INTERRUPTED, file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    plan.stale = {name: job.reasons for name, job in jobs.items() if job.state != "done"}
    wanted = {
        path for name in plan.stale for path in plan.downloads_of(name) if not jobs[name].record
    }
    for path in wanted:
        digests = plan.downloads[path][2::2]  # of its copies
        if "-" not in digests and not any(has_digest(Path(path), sha256) for sha256 in digests):
            plan.stale[path] = []
    plan.lacks_specs = not all(Path(plan.spec_path(name)).exists() for name in plan.specs)
    if dry:
        say_what_trains_again(list(retraining(jobs.values())))
    elif "collect" not in plan.stale:
        note_overrides(plan)
    SPEC_TRIGGER.mkdir(parents=True, exist_ok=True)
    SPECS_WRITTEN.touch()
    os.utime(SPECS_WRITTEN, (10**9, 10**9))
    return plan


def frozen_plan() -> Plan:
    return Plan.load(FROZEN_PLAN)


def start(plan: Plan, scheduled: Collection[str]) -> None:
    """`scheduled` names the jobs that this run will do."""
    _held.append(lock := lock_at(RUN_LOCK))
    try:
        lock.acquire(timeout=seconds_to_free(lock))  # `dualsl status` holds it for an instant
    except Timeout:
        sys.exit(f"Error: another run is active in {Path.cwd()}. Wait for it, or stop it first.")
    shutil.rmtree(NOTICES, ignore_errors=True)
    NOTICES.mkdir()
    plan.save(FROZEN_PLAN)
    # Snakemake is about to delete these jobs' outputs, which may be the only whole copies.
    store = Store(plan.results, Code())
    for spec in (plan.specs[name] for name in scheduled if name not in REPORTS):
        if (record := copies.read_record(spec.output)) and "files" in record:
            store.mend(record, spec.output)
    if "collect" in scheduled:
        earlier_models.set_aside(Path(plan.results))


def write_specs(plan: Plan) -> None:
    for name in plan.specs:
        plan.write_spec(name)
    # So `specs/` holds each experiment's latest plan, and `dualsl clean` can tell what it dropped.
    for experiment in plan.experiments:
        for folder in Path(plan.results, "specs").glob(f"{experiment}/*/*"):
            if "/".join(folder.parts[-3:]) not in plan.specs:
                shutil.rmtree(folder)


def note_overrides(plan: Plan) -> None:
    Path(plan.results, OVERRIDES).parent.mkdir(parents=True, exist_ok=True)
    write_json(Path(plan.results, OVERRIDES), {"overrides": plan.overrides})


def announce(plan: Plan, scheduled: Collection[str]) -> None:
    """Once the data is prepared, it is known which of the stale jobs really have to train."""
    survey = Survey(plan, probe_for(plan))
    jobs = [job for name, job in survey.jobs.items() if name in scheduled and job.spec.trains]
    choices = {}
    for job in jobs:
        job.reasons = plan.stale.get(job.spec.name) or job.reasons
        if choice := job.record["hardware"] if job.record else job.hardware:
            choices[plan.spec_path(job.spec.name)] = choice
    hardware.save_choices(choices)
    say_what_trains_again(list(retraining(jobs)))


def say_what_trains_again(lines: list[str]) -> None:
    if lines:
        print("To train again:", *lines, sep="\n  ", file=sys.stderr, flush=True)


def succeed(plan: Plan, scheduled: Collection[str]) -> None:
    if "collect" in scheduled:
        note_overrides(plan)
    if "report" in scheduled or "report" not in plan.stale:  # or it is out of date
        conclude(plan)


def conclude(plan: Plan) -> None:
    if not plan.is_rehearsal:
        for sentence in read_lines(Path(plan.results, VERDICT)):
            print("", textwrap.fill(sentence, 100), sep="\n", file=sys.stderr)
        corpora = (spec.settings["data"] for spec in plan.specs.values() if spec.step == "prepare")
        if all(data["corpus"] == "generated" for data in corpora) and has_built_in_tasks(plan):
            command = "snakemake" if Path("Snakefile").exists() else "dualsl run"
            print(
                f"\nThe data is generated. For real data:\n  {command} {REAL_DATA}", file=sys.stderr
            )
    print(f"\nReport: {Path(plan.results, 'report.html').absolute()}", file=sys.stderr)


def has_built_in_tasks(plan: Plan) -> bool:
    return all(about["task"] in BUILT_IN for about in plan.specs["collect"].settings["experiments"])


def fail(plan: Plan) -> None:
    """Ends with the first job's complaint."""
    with suppress(OSError):
        earlier_models.drop_current(Path(plan.results))
    if (notice := NOTICES / "error").exists():
        sys.exit(f"\nError: {notice.read_text(encoding='utf-8')}")
