"""The finished models that an experiment names in `start`, to stand as its baselines."""

from dataclasses import dataclass
from pathlib import Path

from dualsl.digests import digest_path
from dualsl.errors import UserError
from dualsl.files import SECOND_MEMBERS, read_model_description
from dualsl.tasks.experiment import Experiment
from dualsl.tasks.lookup import stored_architecture
from dualsl.tasks.stages import Stage


@dataclass
class Start:
    folder: Path
    digest: str
    stage: Stage  # the experiment's, with the finished model's own `model` settings


def read_starts(name: str, experiment: Experiment, results: str) -> dict[str, Start]:
    starts: dict[str, Start] = {}
    for role, path in experiment.start.items():
        if path is None:
            continue
        folder, key = path.expanduser(), f"config: {name}.start.{role}"
        if folder.resolve().is_relative_to(Path(results).resolve()):
            raise UserError(f"{key}: a run rewrites {results}. Copy {folder} elsewhere first.")
        about = read_model_description(folder)
        if about["task"] != experiment.task:
            raise UserError(f"{key}: {folder} is a model for {about['task']}.")
        if (folder / SECOND_MEMBERS).exists():
            raise UserError(f"{key}: {folder} is an ensemble. Start from a single model.")
        if role == "primal" and experiment.variants:
            raise UserError(f"{key}: one model cannot stand for several `variants`. Remove them.")
        stage: Stage = getattr(experiment, role)
        trusted = [type(stage.model).__module__]
        model = stored_architecture(type(experiment), role, about["models"][role], trusted, folder)
        starts[role] = Start(folder, digest_path(folder), stage.model_copy(update={"model": model}))
    return starts
