"""Writes a run's models as one folder that needs nothing else. `dualsl.load` opens it."""

from pathlib import Path

from dualsl.arms import ROLES, SECOND
from dualsl.data.overlap import TRAINED_ON
from dualsl.files import MODEL, SECOND_MEMBERS, link_or_copy, link_tree, write_json
from dualsl.workflow.spec import Spec
from dualsl.workflow.step_settings import CollectedExperiment, CollectedRun

DATA_FILES = ("vocabulary.*", "dictionary.*", TRAINED_ON)


def export(
    spec: Spec,
    experiment: CollectedExperiment,
    run: CollectedRun,
    folder: Path,
    facts: dict,
    validated: dict,
) -> None:
    """`validated` is what validation data decided."""
    folder.mkdir(parents=True)
    write_json(folder / "data.json", facts)
    digests, data_digests = {}, spec.record_of(experiment.data)["files"]
    for pattern in DATA_FILES:
        for path in spec.input(experiment.data).glob(pattern):
            link_or_copy(path, folder / path.name)
            if path.name != TRAINED_ON:  # which users may delete
                digests[path.name] = data_digests[path.name]

    def link_weights(job: str, role: str, inside: str = "") -> None:
        weights = f"{role}.safetensors"
        (folder / inside).mkdir(exist_ok=True)
        link_or_copy(spec.input(job) / weights, folder / inside / weights)
        digests[Path(inside, weights).as_posix()] = spec.record_of(job)["files"][weights]

    jobs = {role: run.trained[role] for role in ROLES} | experiment.marginals
    for role, job in jobs.items():
        link_weights(job, role)
        link_tree(spec.input(job) / role, folder / role)
        if SECOND + role in run.trained:
            link_weights(run.trained[SECOND + role], role, SECOND_MEMBERS)
    for name in data_digests:
        if name.rpartition("/")[0] in run.pretrained:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            link_or_copy(spec.input(experiment.data) / name, folder / name)
            digests[name] = data_digests[name]
    about = experiment.model_dump(include={"name", "cell_of", "task", "evaluation", "metrics"})
    about |= run.model_dump(include={"variant", "arm", "lambda_scale", "seed", "models"})
    write_json(folder / MODEL, about | validated | {"digests": digests})
