"""From a preset, config files and `--config` to checked settings."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveInt,
    ValidationError,
)

from dualsl.data.corpus import check_name
from dualsl.data.readers.settings import read_yaml
from dualsl.errors import UserError, unknown
from dualsl.strict import Listed, Strict
from dualsl.tasks.experiment import Experiment, Extras, Seeds, Sweep
from dualsl.tasks.lookup import find_task
from dualsl.tasks.stages import merge
from dualsl.training.settings import Precision, Speedups
from dualsl.workflow.grid import Cell, cells_of


class Options(Speedups):
    """The top-level keys. Any other one is an experiment's settings."""

    format: Literal[1] = 1  # of config files
    preset: str
    experiments: Annotated[list[str], Listed, Field(min_length=1)]
    seeds: Seeds | None = None  # for every experiment, in place of its own
    sweep: Sweep | None = None  # likewise
    extras: Extras | None = None  # likewise
    data: Path | None = None
    precision: Precision = "auto"
    threads: PositiveInt = 1
    jobs_per_gpu: Annotated[int, Field(ge=1, le=64)] = 1
    checkpoint_seconds: NonNegativeFloat = 120
    tensorboard: bool = False
    evaluate_together: bool = False  # one job for all of an experiment's runs, not one for each
    memory_mb: PositiveInt = 4000  # what a training job asks of a cluster
    minutes: PositiveInt = 60


@dataclass
class Config:
    options: Options
    written: dict[str, Experiment]  # as the config has them
    experiments: dict[str, Experiment]  # with each cell of a grid as one
    cells: dict[str, Cell]  # of each of those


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
        if key in Experiment.model_fields:
            raise UserError(f"config: {key} belongs under an experiment's name in config.yaml.")
        raise UserError(f"config: {unknown('setting', key, [*Options.model_fields, *blocks])}")
    options = check(Options, {k: v for k, v in settings.items() if k not in blocks})
    if options.data and not options.data.expanduser().is_dir():
        raise UserError(
            f"config: data: there is no folder {options.data.expanduser().absolute()}."
            " Correct the path, or leave `data` out to download."
        )
    if options.tensorboard and not find_spec("tensorboard"):
        raise UserError("config: tensorboard: it is not installed. Run `pip install tensorboard`.")
    for name in options.experiments:
        if name not in blocks:
            kind = f"experiment in preset {options.preset}:"
            raise UserError(f"config: experiments: {unknown(kind, name, blocks)}")
    experiments = {name: check_experiment(name, block) for name, block in blocks.items()}
    chosen = {name: experiments[name] for name in options.experiments}
    config = Config(options, chosen, {}, {})
    for name in chosen:
        for cell_name, cell, block in cells_of(name, blocks[name]):
            if cell.values and cell_name in {*blocks, *config.cells}:
                raise UserError(f"config: {name}.grid: the name {cell_name} is taken.")
            config.cells[cell_name] = cell
            config.experiments[cell_name] = (
                check_experiment(cell_name, block) if cell.values else chosen[name]
            )
    check_extras(options.extras or [], config.experiments)
    return config


def check_extras(extras: Iterable[str], experiments: dict[str, Experiment]) -> None:
    """Each goes to the experiments that have settings for it, and some must."""
    for extra in extras:
        if not any(experiment.can_run(extra) for experiment in experiments.values()):
            raise UserError(
                f"config: extras: there are no `{extra}` settings in {', '.join(experiments)}."
                " They go under that key; only two texts have mrt and unpaired, images have no"
                " plus, and true_marginals needs generated text."
            )


def with_nulls(value: Any) -> Any:
    """`--config` hands null over as text."""
    if isinstance(value, dict):
        return {key: with_nulls(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(with_nulls, value))
    return None if value == "null" else value


def check_experiment(name: str, block: dict[str, Any]) -> Experiment:
    try:
        task = find_task(str(block["task"]))
        check_name(str(name))
    except (UserError, ValueError) as error:
        raise UserError(f"config: {name}: {error}") from None
    experiment = check(task, block, name)
    # `quick` asks for true marginals, which must not stand in the way of other data.
    check_extras(set(experiment.extras) - {"true_marginals"}, {name: experiment})
    return experiment


def check[Checked: Strict](kind: type[Checked], settings: dict[str, Any], *place: str) -> Checked:
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, [*place, *first["loc"]]))
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] not in ("value_error", "missing"):
            cause += f", not {first['input']!r}."
        raise UserError(f"config: {key}: {cause}") from None
