"""From the names in a config or a finished model to a task's recipe and its architectures."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, get_args

from dualsl.data.sides import Kind
from dualsl.errors import UserError, unknown
from dualsl.import_paths import ImportPath, source_of
from dualsl.models.architecture import Architecture, from_settings
from dualsl.tasks.experiment import Experiment

BUILT_IN = ("translation", "pairs", "sentiment", "images")


def find_task(name: str) -> type[Experiment]:
    """A built-in one, or a module of the user's in the working folder."""
    if name not in BUILT_IN and not source_of(name):
        raise UserError(
            f"{unknown('task', name, BUILT_IN)} Your own needs {name}.py in the working folder."
        )
    task = ImportPath(f"{'dualsl.tasks.' * (name in BUILT_IN)}{name}:Settings").load()
    is_task = isinstance(task, type) and issubclass(task, Experiment)
    if not is_task or not task.architectures.keys() >= {"marginal", "primal", "dual"}:
        raise UserError(
            f"{name}.py: Settings must be a dualsl.Experiment with `architectures` for marginal,"
            " primal and dual."
        )
    if list(task.sides) != ["x", "y"] or not set(task.sides.values()) <= set(get_args(Kind)):
        raise UserError(f"{name}.py: `sides` must give x and y one of {', '.join(get_args(Kind))}.")
    return task


def stored_architecture(
    task: type[Experiment],
    role: str,
    settings: dict[str, Any],
    trusted: Collection[str],
    folder: Path,
) -> Architecture:
    """That of a finished model, whose folder may come from anywhere.

    Of users' modules it can name only the `trusted` ones, and those that the task itself uses.
    """
    usual = task.architectures[role.partition("_")[0]].config_name()  # format 1 seldom names it
    settings = {"architecture": usual} | settings
    path = ImportPath(settings["architecture"])
    if ":" in path and path.is_users and path != usual and path.module not in trusted:
        raise untrusted(folder, path.module)
    try:
        return from_settings(settings)
    except ValueError as error:
        raise UserError(f"{folder}: its {role} model's settings cannot be used: {error}") from None


def untrusted(folder: Path, module: str) -> UserError:
    return UserError(
        f"{folder} needs the code of '{module}', and loading a model never runs code by itself."
        f" Name that module: in config.yaml, or as `load(..., modules=['{module}'])`."
    )
