"""Takes a finished model as a baseline, in place of training one."""

import shutil
from pathlib import Path

from dualsl.data.text.language_tags import language_of
from dualsl.errors import UserError
from dualsl.files import link_tree, read_json, write_json
from dualsl.model_files import check_weights
from dualsl.steps.job import Job
from dualsl.workflow.step_settings import Adopt

SHARED_FACTS = ("languages", "units", "lowercase", "classes", "shape")


def comparable(facts: dict, name: str) -> object:
    if name == "languages":
        return [language_of(tag) for tag in facts.get(name, {}).values()]
    return facts.get(name)


def run(job: Job) -> None:
    start, data = Path(job.spec.files["start"]), job.spec.input("data")
    theirs, ours = (read_json(folder / "data.json") for folder in (start, data))
    for fact in SHARED_FACTS:
        if comparable(theirs, fact) != comparable(ours, fact):
            raise UserError(
                f"{start} was trained with {fact} {theirs.get(fact)}, but this experiment has"
                f" {ours.get(fact)}."
            )
    for path in start.glob("vocabulary.*"):
        if path.read_bytes() != (data / path.name).read_bytes():
            raise UserError(f"{start} has another vocabulary than the other model in `start`.")
    role = Adopt(**job.spec.settings).role
    weights = f"{role}.safetensors"
    check_weights(start / weights)
    shutil.copyfile(start / weights, job.folder / weights)
    link_tree(start / role, job.folder / role)
    write_json(job.folder / "training.json", {"diverged": False, "history": []})
