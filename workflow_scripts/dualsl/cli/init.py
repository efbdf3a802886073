"""`dualsl init`: checks the user's data and writes a config.yaml that suits it."""

import contextlib
import logging
import os
import shlex
import shutil
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from dualsl.arms import ROLES
from dualsl.cli import fine_tuning, pair_sizing, sizing
from dualsl.data.parallel.pairs import PairReader
from dualsl.data.readers.column_choice import are_numbers
from dualsl.data.readers.opening import compression
from dualsl.data.text.language_tags import is_language, language_of
from dualsl.errors import UserError
from dualsl.files import read_json
from dualsl.steps.__main__ import parse_arguments, run_job
from dualsl.steps.findings import describe, preview
from dualsl.tasks.lookup import find_task
from dualsl.tasks.stages import merge
from dualsl.workflow.config import load_config
from dualsl.workflow.home import HOME
from dualsl.workflow.plan import Plan, make_plan
from dualsl.workflow.spec import Spec

NAME = "mine"
NOT_LANGUAGES = ("txt", "csv", "tsv", "sgm", "xml")  # though each is some language's code
HEADER = """\
# Written by `dualsl init`. Run it with `dualsl run`; only what an edit makes stale is rerun.
format: 1
preset: {preset}  # names the folder of results
experiments: [mine]
seeds: [1, 2, 3]  # the fewest that give a verdict; [1] is a first look in a third of the time
sweep: auto  # four λ, weak to strong. Or multiples of the paper's: [1] is quicker, with a verdict
extras: [{extras}]  # placebo checks the verdict; plus trains the best models, except for images
threads: {threads}  # of each job

mine:
"""
COMMENTS = {
    "data": "Splits without files are held out of the training data.",
    "metrics": "The first of each list chooses checkpoints and λ, and gets the verdict.",
    "marginal": "The model of P(x), and for two texts of P(y). It is trained once and frozen.",
    "primal": "The baseline from x to y.",
    "dual": "The baseline from y to x.",
    "judge": "A classifier of its own, which labels the generator's samples.",
    "dsl": "Training both baselines further, together. The control does the same with λ = 0.",
    "plus": "For `extras: [plus]`, which also learns from any unpaired text.",
    "cold_start": "For `extras: [cold_start]`.",
    "evaluation": "For the report, and for `dualsl predict`.",
}


def main(arguments: Namespace) -> None:
    folder: Path = arguments.folder.expanduser().resolve()
    if (folder / "config.yaml").exists():
        raise UserError(f"{folder / 'config.yaml'} exists. Edit it, or choose another folder.")
    data = data_settings(arguments, folder)
    machine = sizing.this_machine()
    block = sizing.starting_block(arguments.task, data, machine)
    if arguments.metrics:
        block["metrics"] = {
            role: [name] for role, name in zip(ROLES, arguments.metrics, strict=True)
        }
    models = [model_seen_from(folder, name) for name in (arguments.pretrained, arguments.marginals)]
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with contextlib.chdir(folder):
            block, reasons = fit_to_text(arguments, machine, block)
            block, rates = fine_tuning.with_models(block, *models)
            facts = prepare(machine, block)
    except BaseException:
        if is_new:
            shutil.rmtree(folder)
        raise
    block = sizing.fit(block, facts, machine)
    block = fine_tuning.with_schedules(block, rates, facts["counts"]["train"], machine)
    block = sizing.with_unpaired(block, facts, machine, pretrained=bool(rates))
    (folder / "config.yaml").write_text(render(machine, block), encoding="utf-8")
    print(*describe(facts), *reasons, sep="\n")
    print("\nCheck that these examples were read as you meant them:", *preview(facts), sep="\n")
    print(f"\nWrote {folder / 'config.yaml'}, sized for {machine}. Next:")
    print(f"  cd {shlex.quote(str(arguments.folder))} && dualsl run")
    print("Once it is running, `dualsl status` estimates the time left.")


def fit_to_text(
    arguments: Namespace, machine: sizing.Machine, block: dict[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """With the settings that must be known before the data is prepared, and why."""
    reasons: list[str] = []
    if arguments.task == "translation":
        block = merge(block, {"data": sizing.subword_settings(training_pairs(machine, block))})
    elif arguments.task == "pairs":
        data, pairs = block["data"], training_pairs(machine, block)
        changes, reasons = pair_sizing.settings_for(
            pairs, data["languages"], data["min_count"], block.get("metrics")
        )
        block = merge(block, changes)
    return block, reasons


def data_settings(arguments: Namespace, folder: Path) -> dict[str, Any]:
    two_texts = arguments.task in ("translation", "pairs")
    files: dict[str, Any] = {}
    for split in ("train", "valid", "test", "unpaired"):
        paths = [seen_from(folder, path) for path in getattr(arguments, split) or []]
        allowed = ((2,) if split == "unpaired" else (1, 2)) if two_texts else (1,)
        if paths and len(paths) not in allowed:
            count = " or ".join(map(str, allowed))
            raise UserError(f"--{split} takes {count} here, not {len(paths)} paths.")
        if paths:
            files[split] = paths if paths[1:] else paths[0]
    unused = {"text": ["languages"], "images": ["languages", "columns", "unpaired"]}
    for option in unused.get(arguments.task, []):
        if getattr(arguments, option):
            raise UserError(f"--{option} has no meaning for --task {arguments.task}.")
    data = {"corpus": "files", "files": files}
    if two_texts:
        naming = find_languages if arguments.task == "translation" else name_sides
        data["languages"] = check_order(arguments, naming(arguments))
    return data | ({"columns": arguments.columns} if arguments.columns else {})


def seen_from(folder: Path, path: Path) -> str:
    """Relative, so that a project can move with its data, unless they share only the root."""
    path = path.expanduser()
    whole = path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
    related = whole.parts[:2] == folder.parts[:2]
    relative = os.path.relpath(whole, folder) if related else str(whole)
    return str(whole) if relative.startswith("~") else relative


def model_seen_from(folder: Path, name: str | None) -> str | None:
    is_local = name and Path(name).expanduser().exists()
    return seen_from(folder, Path(str(name))) if is_local else name


def find_languages(arguments: Namespace) -> list[str]:
    found = differing_parts(arguments.train) if arguments.train[1:] else arguments.columns or []
    languages = [code.lower() for code in arguments.languages or found]
    known = all(is_language(name) and name not in NOT_LANGUAGES for name in languages)
    if len(set(languages)) != 2 or not (arguments.languages or known):
        raise UserError("name the two languages, such as `--languages en de`.")
    return languages


def name_sides(arguments: Namespace) -> list[str]:
    found = differing_parts(arguments.train) if arguments.train[1:] else arguments.columns or []
    names = arguments.languages or found
    return names if len(set(names)) == 2 and not are_numbers(names) else ["x", "y"]


def check_order(arguments: Namespace, languages: list[str]) -> list[str]:
    wanted = list(map(language_of, languages))
    for split in ("train", "valid", "test", "unpaired"):
        given = differing_parts(getattr(arguments, split) or [])
        if given == languages[::-1] or list(map(language_of, given)) == wanted[::-1] != wanted:
            raise UserError(f"--{split}: give the {languages[0]} file first, then {languages[1]}.")
    return languages


def differing_parts(paths: list[Path]) -> list[str]:
    """The last in which two files' names differ: of `train.en.gz`, or of `eng_Latn.dev`."""
    names = (
        reversed(path.name.lower().removesuffix(compression(path)).split(".")) for path in paths
    )
    return next((list(parts) for parts in zip(*names, strict=False) if len(set(parts)) > 1), [])


def plan_for(machine: sizing.Machine, block: dict[str, Any]) -> tuple[Plan, Spec]:
    """With its first job, which prepares the data."""
    settings = {"preset": machine.preset, "experiments": [NAME], NAME: block}
    plan = make_plan(load_config(HOME / "presets", [], settings))
    return plan, plan.specs[f"{NAME}/prepare/data"]


def training_pairs(machine: sizing.Machine, block: dict[str, Any]) -> Iterator[tuple[str, str]]:
    _, spec = plan_for(machine, block)
    files = {key: Path(path) for key, path in spec.files.items()}
    corpus: Any = find_task(block["task"]).model_fields["data"].annotation
    return PairReader(corpus(**block["data"]), files).pairs("train")


def prepare(machine: sizing.Machine, block: dict[str, Any]) -> dict[str, Any]:
    """Runs the workflow's own first job, whose result `dualsl run` then finds done."""
    plan, spec = plan_for(machine, block)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("dualsl.data").setLevel(logging.INFO)  # a large corpus reports its progress
    path = plan.write_spec(spec.name)
    run_job(spec, parse_arguments([str(path), f"--threads={machine.cores}"]))
    path.unlink()
    return read_json(spec.output / "data.json")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def render(machine: sizing.Machine, block: dict[str, Any]) -> str:
    lines = [f"task: {block['task']}"]
    for key, comment in COMMENTS.items():
        if key in block:
            style: dict = {"default_flow_style": None, "sort_keys": False, "allow_unicode": True}
            text = yaml.dump({key: block[key]}, Dumper=_Dumper, width=10_000, **style)
            lines += ["", f"# {comment}", *text.split("\n")[:-1]]
    header = HEADER.format(
        preset=machine.preset,
        threads=min(4, max(1, machine.cores // 4)),
        extras="plus" if "unpaired" in block["data"]["files"] else "",
    )
    return header + "".join(f"  {line}".rstrip() + "\n" for line in lines)
