"""From a preset, config files and `--config` to checked settings."""

import importlib
import pkgutil
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import yaml
from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
)

from dualsl import tasks
from dualsl.errors import UserError, unknown
from dualsl.training.settings import Precision, Strict
from dualsl.workflow.experiment import Experiment, Extras, as_list, merge

Checked = TypeVar("Checked", bound=Strict)
Listed = BeforeValidator(as_list)
NAME = re.compile(r"[A-Za-z0-9][\w-]*")  # of experiments and variants, which become file names


class Options(Strict):
    """The top-level keys. Any other one is an experiment's settings."""

    format: Literal[1] = 1  # of config files
    preset: str
    experiments: Annotated[list[str], Listed, Field(min_length=1)]
    seeds: Annotated[list[NonNegativeInt], Listed, Field(min_length=1)]
    sweep: Annotated[list[NonNegativeFloat], Listed]
    extras: Extras | None = None  # for every experiment, in place of its own
    data: Path | None = None
    precision: Precision = "auto"
    threads: PositiveInt = 1
    checkpoint_seconds: NonNegativeFloat = 120
    evaluate_together: bool = False  # one job for all of an experiment's runs, not one for each
    memory_mb: PositiveInt = 4000  # what a training job asks of a cluster
    minutes: PositiveInt = 60


@dataclass
class Config:
    options: Options
    experiments: dict[str, Experiment]


def load_config(presets: Path, files: Iterable[Path], overrides: dict[str, Any]) -> Config:
    """Later files win over earlier ones, `overrides` over all, and null leaves the preset's."""
    layers = [*(read_yaml(path) for path in files if path.exists()), with_nulls(overrides)]
    given = reduce(merge, ({k: v for k, v in layer.items() if v is not None} for layer in layers))
    available = sorted(path.stem for path in presets.glob("*.yaml"))
    if given.setdefault("preset", "quick") not in available:
        raise UserError(f"config: {unknown('preset', given['preset'], available)}")
    preset = read_yaml(presets / f"{given['preset']}.yaml")
    for key, value in given.items():
        if isinstance(preset.get(key), dict) and not isinstance(value, dict):
            raise UserError(f"config: {key} must hold `key: value` settings, not {value!r}.")
    settings = merge(preset, given)

    blocks = {k: v for k, v in settings.items() if isinstance(v, dict) and "task" in v}
    for key in settings.keys() - blocks.keys() - Options.model_fields.keys():
        raise UserError(f"config: {unknown('setting', key, [*Options.model_fields, *blocks])}")
    options = check(Options, {k: v for k, v in settings.items() if k not in blocks})
    if not any(options.sweep):
        raise UserError("config: sweep: give at least one multiple of λ above 0, such as [1].")
    if options.data and not options.data.expanduser().is_dir():
        raise UserError(
            f"config: data: there is no folder {options.data.expanduser().absolute()}."
            " Correct the path, or leave `data` out to download."
        )
    for name in options.experiments:
        if name not in blocks:
            kind = f"experiment in preset {options.preset}:"
            raise UserError(f"config: experiments: {unknown(kind, name, blocks)}")
    experiments = {name: check_experiment(name, block) for name, block in blocks.items()}
    return Config(options, {name: experiments[name] for name in options.experiments})


def with_nulls(value: Any) -> Any:
    """`--config` hands null over as text."""
    if isinstance(value, dict):
        return {key: with_nulls(each) for key, each in value.items()}
    return None if value == "null" else value


def check_experiment(name: str, block: dict[str, Any]) -> Experiment:
    known = [module.name for module in pkgutil.iter_modules(tasks.__path__) if module.ispkg]
    if block["task"] not in known:
        raise UserError(f"config: {name}.task: {unknown('task', block['task'], known)}")
    kind: type[Experiment] = importlib.import_module(
        f"dualsl.tasks.{block['task']}.settings"
    ).Settings
    experiment = check(kind, block, name)
    for part in [name, *experiment.variants]:
        if not NAME.fullmatch(str(part)):
            raise UserError(f"config: the name '{part}' may hold only letters, digits, - and _.")
    return experiment


def check(kind: type[Checked], settings: dict[str, Any], *place: str) -> Checked:
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, [*place, *first["loc"]]))
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] not in ("value_error", "missing"):
            cause += f", not {first['input']!r}."
        raise UserError(f"config: {key}: {cause}") from None


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, whose first value YAML would silently drop."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"'{key.value}' is set twice", key.start_mark
                )
            seen.add(str(key.value))
        return node


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            settings = yaml.load(file, _Loader) or {}
    except (yaml.YAMLError, OSError) as error:
        raise UserError(f"{path} cannot be read as YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict):
        raise UserError(f"{path} must hold `key: value` lines.")
    return settings
