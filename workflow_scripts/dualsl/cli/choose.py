"""Finds and loads the model that `predict`, `score` and `evaluate` use."""

import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dualsl.data.readers.settings import read_yaml
from dualsl.errors import UserError, unknown
from dualsl.files import MODEL, read_model_description
from dualsl.garbage import lasting_objects
from dualsl.strict import as_list, nested
from dualsl.workflow.home import HUGE_PAGES

if TYPE_CHECKING:
    from dualsl.finished import Finished


def load_chosen(arguments: Namespace, role: str = "primal") -> "Finished":
    config = read_yaml(Path("config.yaml")) if Path("config.yaml").exists() else {}
    folder = Path(arguments.experiment)
    if (folder / MODEL).exists() or len(folder.parts) > 1:
        return load_folder(folder, config, arguments)
    folder = choose(find_experiment(arguments, config.get("preset")), arguments, role)
    with ProcessPoolExecutor(1) as pool:  # while torch is being imported
        notice = pool.submit(check_freshness, folder)
        finished = load_folder(folder, config, arguments)
        if notice.result():
            print(notice.result(), file=sys.stderr)
    return finished


def check_freshness(folder: Path) -> str | None:
    from dualsl.cli.freshness import out_of_date

    return out_of_date(folder)


@lasting_objects()
def load_folder(folder: Path, config: dict[str, Any], arguments: Namespace) -> "Finished":
    os.environ.update(HUGE_PAGES)
    import torch

    from dualsl.finished import load
    from dualsl.training.devices import LOCKS, claim_device

    torch.set_flush_denormal(True)
    device = torch.device("cuda" if not arguments.cpu and torch.cuda.is_available() else "cpu")
    if device.type == "cuda" and LOCKS.exists():  # a project, whose runs may be using its GPUs
        device = claim_device(use_gpu=True, wait=False)
        if device.type == "cpu":
            print("A run holds every GPU, so this uses the CPU.", file=sys.stderr)
    return load(folder, device, modules=list(modules_named_in(config)))


def modules_named_in(settings: dict[str, Any]) -> Iterator[str]:
    """A module of the user's is run only if their own config names it."""
    for key, value in settings.items():
        if key == "metrics" and isinstance(value, dict):
            names = (name for names in value.values() for name in as_list(names))
            yield from (str(name).partition(":")[0] for name in names)
        elif key == "grid" and isinstance(value, dict):
            for axis, choices in value.items():
                for choice in as_list(choices):
                    yield from modules_named_in(nested(str(axis), choice))
        elif isinstance(value, dict):
            yield from modules_named_in(value)
        elif key in ("task", "architecture"):
            yield str(value).partition(":")[0]


def find_experiment(arguments: Namespace, configured: Any) -> Path:
    everything = [path for path in Path("results").glob("*/models/*") if path.is_dir()]
    if not everything:
        raise UserError(f"{Path.cwd()} has no finished models. Run `dualsl run` there first.")
    found = {path.parts[1]: path for path in everything if path.name == arguments.experiment}
    if not found:
        names = sorted({path.name for path in everything})
        raise UserError(unknown("finished experiment", arguments.experiment, names))
    if arguments.preset and arguments.preset not in found:
        raise UserError(
            unknown(f"preset with models of {arguments.experiment}:", arguments.preset, found)
        )
    preset = arguments.preset or configured
    if preset not in list(found) and len(found) > 1:
        raise UserError(f"{' and '.join(sorted(found))} have models. Choose one with --preset.")
    return found[preset] if preset in list(found) else next(iter(found.values()))


def choose(experiment: Path, arguments: Namespace, role: str) -> Path:
    models = {path: read_model_description(path) for path in experiment.glob("[!.]*/")}
    if not models:
        raise UserError(f"{experiment} is empty. Run `dualsl run` again.")
    ranks = Counter(about["validation_rank"][role] for about in models.values())
    complete = sorted(ranks) == list(range(1, len(ranks) + 1)) and len(set(ranks.values())) == 1
    if not (complete or arguments.arm):
        raise UserError(
            f"models are missing from {experiment}, so the best may be among them."
            " `dualsl run` restores them, or choose one with --arm."
        )
    for key in ("variant", "arm", "seed"):
        if (wanted := getattr(arguments, key)) is not None:
            known = sorted({about[key] for about in models.values()})
            if wanted not in known:
                raise UserError(unknown(key, wanted, known))
            models = {path: about for path, about in models.items() if about[key] == wanted}
    folder = min(
        models, key=lambda path: (models[path]["validation_rank"][role], models[path]["seed"])
    )
    reason = (
        "" if arguments.arm else ", since no other way of training did better on validation data"
    )
    print(f"Using {folder}{reason}.", file=sys.stderr)
    return folder
