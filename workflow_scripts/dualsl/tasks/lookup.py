"""Where a task's code is: a folder here, or one module of the user's in the working folder."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

from dualsl.registry import Registry

BUILT_IN: Registry[tuple[str, ...]] = ("translation", "sentiment", "images")
REPORTING = ("tables", "figures")


def module_name(task: str, part: str) -> str:
    if task in BUILT_IN:
        return f"dualsl.tasks.{task}.{part}"
    return f"dualsl.reporting.own_{part}" if part in REPORTING else task


def load_module(name: str) -> ModuleType:
    if not name.startswith("dualsl.") and str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    return importlib.import_module(name)


def task_module(task: str, part: str) -> ModuleType:
    return load_module(module_name(task, part))
