"""Raw files → prepared data."""

import logging
from pathlib import Path

from dualsl.files import read_json
from dualsl.steps.job import Job

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    settings = job.spec.settings
    files = {name: Path(path) for name, path in job.spec.files.items()}
    job.task_module("prepare").prepare(settings["data"], files, settings["label"], job.folder)
    facts = read_json(job.folder / "data.json")
    counts = ", ".join(f"{count:,} {split}" for split, count in facts["counts"].items())
    log.info("%s: %s", facts["label"], counts)
