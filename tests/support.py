"""Small data sets, models and projects that several test files use."""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest
import torch
import yaml

from dualsl.cli import sizing
from dualsl.cli.main import main
from dualsl.data.corpus import Preparation
from dualsl.data.dataset import Dataset
from dualsl.data.parallel.corpus import ParallelText
from dualsl.data.parallel.pairs import generate
from dualsl.files import read_json
from dualsl.metrics.built_in import bleu
from dualsl.models.architecture import from_settings
from dualsl.models.building import build_model, target_of
from dualsl.models.model import Decoding
from dualsl.steps.__main__ import parse_arguments, run_job
from dualsl.tasks.stages import merge
from dualsl.training.learner import Learner
from dualsl.workflow.config import load_config
from dualsl.workflow.plan import make_plan
from dualsl.workflow.sources import locate

ROOT = Path(__file__).parents[1]
CPU = torch.device("cpu")

FEW_STEPS = {"training": {"max_steps": 6, "validations": 2}}
TINY = {
    "experiments": ["en-de"],
    "seeds": [1],
    "sweep": [1],
    "en-de": {
        "extras": [],
        "data": {"generated": {"train": 200, "valid": 20, "test": 20}},
        **dict.fromkeys(["marginal", "primal", "dual", "dsl"], FEW_STEPS),
    },
}


TRANSFORMER = {"architecture": "transformer", "layers": 2, "heads": 2}


def configured(**overrides):
    return load_config(ROOT / "presets", [], overrides)


def prepared_data(folder, name, device=CPU, local=None, threads=1, **data):
    """What a `quick` experiment prepares, with these of its `data` settings changed."""
    if "files" in data:
        data.setdefault("corpus", "files")
    experiment = configured(**{name: {"data": data}}).experiments[name]
    raw = locate(name, experiment.data, local)
    files = {key: Path(path) for key, path in raw.paths.items()}
    folder.mkdir(exist_ok=True)
    experiment.data.prepare(Preparation(files, raw.label, folder, threads))
    return Dataset(folder, device)


def translation_data(folder, device=CPU, train=50):
    counts = {"train": train, "valid": 20, "test": 10}
    return prepared_data(folder, "en-de", device, generated=counts)


def contents(folder, but=("data.json",)):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name not in but}


def facts_of(data):
    return read_json(data.folder / "data.json")


def build(role, settings, data):
    return build_model(from_settings(settings), role, data, None)


def translators(data, dropout=0.0, **changes):
    torch.manual_seed(0)
    settings = {"architecture": "rnnsearch", "embedding": 8, "hidden": 8, "dropout": dropout}
    return {role: build(role, settings | changes, data) for role in ("primal", "dual")}


def translation_learners(data, optimizer, **changes):
    return {
        role: Learner(model, optimizer, bleu, target_of(role, data))
        for role, model in translators(data, **changes).items()
    }


def translate(model, data, split, **decoding):
    return model.outputs(data.splits[split], data.sides[model.target.side], Decoding(**decoding))


def run_in_process(gpu=0, until=None, **overrides):
    """Runs a plan's jobs in the working folder without Snakemake, and returns the plan."""
    plan = make_plan(configured(**{"seeds": [1]} | overrides))
    for name in plan.specs:
        plan.write_spec(name)
    for name, spec in plan.specs.items():  # each comes after those that it needs
        options = [f"--gpu={gpu}", f"--checkpoint-seconds={plan.options['checkpoint_seconds']}"]
        run_job(spec, parse_arguments([plan.spec_path(name), *options]))
        if name == until:
            break
    return plan


def command(*words, text=""):
    """The standard output of a `dualsl` command, as lines. If it fails, the error holds them."""
    output = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)

    def lines():
        return output.buffer.getvalue().decode().split("\n")[:-1]

    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryFile("w+") as file:
        file.buffer.write(text if isinstance(text, bytes) else text.encode())
        file.seek(0)
        patch.setattr(sys, "stdin", file)
        patch.setattr(sys, "stdout", output)
        patch.setattr(sizing, "this_machine", lambda: sizing.Machine(1, gpu=False))
        patch.setattr("gc.freeze", lambda: None)
        try:
            main(list(map(str, words)))
        except SystemExit as error:
            error.output = lines()
            raise
    return lines()


def init_and_run(folder, *options, **changes):
    """`init`, then a few steps of each stage."""
    said = command("init", folder / "project", *options)
    with contextlib.chdir(folder / "project"):
        config = yaml.safe_load(Path("config.yaml").read_bytes())
        stages = {name: FEW_STEPS for name in sizing.STAGES if name in config["mine"]}
        config = config | {"seeds": [1], "sweep": [1], "precision": "fp32"}
        config = merge(config, {"mine": merge(stages, changes)})
        Path("config.yaml").write_text(yaml.safe_dump(config))
        run_in_process(**config)
    return folder / "project", "\n".join(said)


def read_metrics(folder, preset="quick"):
    return pd.read_csv(Path(folder, "results", preset, "metrics.csv"), keep_default_na=False)


def trained(output):
    """The jobs that took training steps."""
    return set(re.findall(r"^(\S+): step \d", output, re.MULTILINE))


def generated_pairs(count):
    counts = {"train": count, "valid": 1, "test": 1}
    corpus = ParallelText(corpus="generated", languages=("a", "b"), vocabulary=20, generated=counts)
    return generate(corpus)


def write_pairs(path, count, first=0):
    """A table of generated sentences, none of which is in a table of other rows."""
    made = generated_pairs(400)
    pairs = list({y: (x, y) for x, y in dict(made["train"]).items()}.values())
    pd.DataFrame(pairs[first : first + count], columns=["en", "de"]).to_csv(path, index=False)


def own_project(folder):
    """A tiny study of users' files."""
    files = {"train": "train.csv", "test": "test.csv"}
    project = Project(folder, TINY | {"precision": "auto"})
    data = {"corpus": "files", "files": files, "held_out": 20}
    project.configure({"en-de": {"data": data, "dsl": {"test_curve": False}}})
    write_pairs(folder / "train.csv", 200)
    write_pairs(folder / "test.csv", 20, first=200)
    return project


def spoil(path):
    """Zeroes the second half in place, keeping the size and the time."""
    stat = path.stat()
    path.chmod(0o644)
    with path.open("rb+") as file:
        file.seek(stat.st_size // 2)
        file.write(bytes(stat.st_size - stat.st_size // 2))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


class Project:
    """A copy of the workflow, whose code a test may edit."""

    def __init__(self, folder, config=TINY):
        self.folder = folder
        for name in ("rules", "presets", "profiles", "workflow_scripts"):
            shutil.copytree(ROOT / name, folder / name, dirs_exist_ok=True)
        shutil.copy(ROOT / "Snakefile", folder)
        (folder / "config.yaml").write_text(yaml.safe_dump(config))

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "snakemake", "--cores", "1", *arguments]
        environment = os.environ | {"NO_PROXY": "127.0.0.1"}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.folder, env=environment, **pipes | options)

    def run(self, *arguments, succeeds=True):
        process = self.start(*arguments)
        output = process.communicate(timeout=600)[0]
        assert (process.returncode == 0) == succeeds, output
        assert "Traceback" not in output, output
        return output

    def command(self, *words, text=""):
        """What a `dualsl` command prints, with this copy's code."""
        environment = os.environ | {"PYTHONPATH": str(self.folder / "workflow_scripts")}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        words = [sys.executable, "-m", "dualsl", *words]
        return subprocess.run(words, cwd=self.folder, env=environment, input=text, **pipes).stdout

    def configure(self, changes):
        path = self.folder / "config.yaml"
        path.write_text(yaml.safe_dump(merge(yaml.safe_load(path.read_bytes()), changes)))

    def stale(self, *arguments):
        """How many jobs of each rule a run would start, bookkeeping apart."""
        counts = dict(re.findall(r"^(\w+) +(\d+)$", self.run("-n", *arguments), re.MULTILINE))
        bookkeeping = ("spec", "check_data", "all", "total")
        return {rule: int(count) for rule, count in counts.items() if rule not in bookkeeping}

    def edit(self, module, old, new):
        path = self.folder / "workflow_scripts/dualsl" / module
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))
