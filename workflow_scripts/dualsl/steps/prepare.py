"""Raw files → prepared data."""

import logging
import shutil
from pathlib import Path

from dualsl.data.corpus import Preparation
from dualsl.data.prepared import PRETRAINED
from dualsl.errors import UserError
from dualsl.files import read_json, read_model_description
from dualsl.model_files import check_vocabularies
from dualsl.steps.findings import describe
from dualsl.steps.job import Job
from dualsl.workflow.step_settings import Prepare

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    settings = Prepare(**job.spec.settings)
    corpus = settings.corpus_class.load()(**settings.data)
    given = job.spec.files.items()
    files = {name: Path(path) for name, path in given if not name.startswith(f"{PRETRAINED}/")}
    starts = [files.pop(name) for name in list(files) if name.startswith("start.")]
    for start in starts:  # the models to start from keep their vocabularies
        check_vocabularies(start, read_model_description(start))
        for path in start.glob("vocabulary.*"):
            shutil.copyfile(path, job.folder / path.name)
    if fetcher := settings.fetcher and settings.fetcher.load():
        fetcher.fetch_all(settings.pretrained, starts, job.folder)
    corpus.prepare(Preparation(files, job.spec.label, job.folder, job.threads, starts))
    if not (job.folder / "data.json").exists():
        raise UserError(f"{settings.corpus_class}: `prepare` must end with `write_description`.")
    if fetcher:
        fetcher.check_all(settings.pretrained, job.folder)
    facts = read_json(job.folder / "data.json")
    if corpus.corpus != "generated":  # whose examples are drawn independently
        refuse_training_data_as_test(facts, files)
    for line in describe(facts):
        log.info("%s", line)


def refuse_training_data_as_test(facts: dict, files: dict[str, Path]) -> None:
    for split, copies in facts.get("copies", {}).items():
        if split != "valid" and 2 * copies > facts["counts"][split]:
            paths = [str(path) for name, path in files.items() if name.partition(".")[0] == split]
            raise UserError(
                f"{' and '.join(paths) or files['train']}: {copies:,} of the"
                f" {facts['counts'][split]:,} test examples are in the training data, so they"
                " cannot test anything. Give other examples, or none: then a test set is held out."
            )
