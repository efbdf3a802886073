"""Raw files → prepared data."""

import logging
import shutil
from pathlib import Path

from dualsl.files import read_json
from dualsl.steps.findings import describe
from dualsl.steps.job import Job

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    settings = job.spec.settings
    files = {name: Path(path) for name, path in job.spec.files.items()}
    if start := files.pop("start", None):  # the models to start from keep their vocabularies
        for path in start.glob("vocabulary.*"):
            shutil.copyfile(path, job.folder / path.name)
    data = settings["data"] | {"threads": job.threads}
    job.task_module("prepare").prepare(data, files, settings["label"], job.folder)
    facts = read_json(job.folder / "data.json")
    for line in describe(facts):
        log.info("%s", line)
