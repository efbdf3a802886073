"""Writes a run's models as one folder that needs nothing else. `dualsl.load` opens it."""

from pathlib import Path
from typing import Any

from dualsl.arms import ROLES
from dualsl.data.overlap import TRAINED_ON
from dualsl.files import MODEL, write_json
from dualsl.workflow.copies import link_or_copy
from dualsl.workflow.spec import Spec

DATA_FILES = ("vocabulary.*", "dictionary.*", TRAINED_ON)


def export(spec: Spec, experiment: dict[str, Any], run: dict, folder: Path, chosen: dict) -> None:
    """`chosen` is what validation data decided."""
    folder.mkdir(parents=True)
    write_json(folder / "data.json", experiment["facts"])
    digests, data_digests = {}, spec.record_of(experiment["data"])["files"]
    for pattern in DATA_FILES:
        for path in spec.input(experiment["data"]).glob(pattern):
            link_or_copy(path, folder / path.name)
            if path.name != TRAINED_ON:  # which users may delete
                digests[path.name] = data_digests[path.name]
    jobs = {role: run["trained"][role] for role in ROLES} | experiment["marginals"]
    for role, job in jobs.items():
        weights = f"{role}.safetensors"
        link_or_copy(spec.input(job) / weights, folder / weights)
        digests[weights] = spec.record_of(job)["files"][weights]
    about = {key: experiment[key] for key in ("name", "task", "evaluation")}
    about |= {key: run[key] for key in ("variant", "arm", "lambda_scale", "seed", "models")}
    write_json(folder / MODEL, about | chosen | {"digests": digests})
