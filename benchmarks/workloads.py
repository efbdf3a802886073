"""The data, models and batches of each case and size."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from dualsl.data.dataset import Dataset, cut_into_batches
from dualsl.models.building import build_model
from dualsl.models.model import Model
from dualsl.steps.__main__ import parse_arguments, run_job
from dualsl.training.devices import uses_bf16
from dualsl.workflow.config import load_config
from dualsl.workflow.home import HOME
from dualsl.workflow.plan import Plan, make_plan

# Ours and eole's. Without instructions for it, bf16 would slow both down.
BF16 = uses_bf16(torch.device("cpu"), os.environ.get("BENCH_PRECISION", "auto"))
PRECISION = "bf16" if BF16 else "fp32"
SAMPLE = {"corpus": "wmt_sample", "news_crawl": False}
BASE = {"architecture": "transformer", "layers": 6, "heads": 8, "embedding": 512, "hidden": 2048}

T5 = {"model": {"architecture": "huggingface", "name": "google-t5/t5-small"}}
# The paper's architectures at a small size, since the plain versions have only those.
SMALL_REVIEWS = {
    "data": {"vocabulary": 10_000, "max_length": 300},
    "primal": {"model": {"ngrams": 0}},
}
SMALL_IMAGES = {
    "primal": {"model": {"architecture": "resnet", "width": 16}},
    "dual": {"model": {"layout": 0}},
}


@dataclass
class Workload:
    preset: str
    name: str
    changes: dict
    batch_size: int
    steps: int  # in a turn
    local: Path | None = None

    def plan(self) -> Plan:
        return make_plan(self.config)

    @cached_property
    def config(self):
        settings = {"preset": self.preset, "experiments": [self.name], self.name: self.changes}
        settings |= {"data": self.local, "extras": [], "precision": PRECISION}
        return load_config(HOME / "presets", [], settings)

    @property
    def experiment(self):
        return self.config.experiments[self.name]

    def run(self, job: str) -> Path:
        """Does one job of the workflow, unless it is stored, and returns its folder."""
        plan, name = self.plan(), f"{self.name}/{job}"
        threads = f"--threads={torch.get_num_threads()}"
        run_job(plan.specs[name], parse_arguments([str(plan.write_spec(name)), "--gpu=0", threads]))
        return plan.specs[name].output

    @cached_property
    def data(self) -> Dataset:
        folder = Path("results", self.preset, "work", self.name, "prepare/data")
        return Dataset(folder, torch.device("cpu"))

    def stage(self, role: str):
        return getattr(self.experiment, role.partition("_")[0])

    def model(self, role: str, trained: Path | None = None) -> Model:
        model = build_model(self.stage(role).model, role, self.data, trained)
        if not trained:
            model.initialise(self.data.splits["train"].take(np.arange(8)))
        return model

    def batches(self) -> list[np.ndarray]:
        """Length buckets of the training data, evenly spread from short to long."""
        lengths = self.data.splits["train"].lengths("xy")
        every = cut_into_batches(lengths, np.arange(len(lengths)), self.batch_size, None)
        return [every[int((n + 0.5) / self.steps * len(every))] for n in range(self.steps)]

    def random_batches(self) -> list[np.ndarray]:
        """As many examples, drawn at random."""
        rows = np.random.default_rng(0).permutation(len(self.data.splits["train"]))
        return np.split(rows[: self.steps * self.batch_size], self.steps)

    def tokens(self, batches: list[np.ndarray]) -> int:
        """Those of the target or the text, without padding. An image counts as one."""
        two_texts = self.experiment.task in ("translation", "pairs")
        side = self.data.splits["train"].side("y" if two_texts else "x")
        return int(side.lengths[np.concatenate(batches)].sum())


def workload(case: str, size: str, local: Path) -> Workload:
    if size == "t5":
        name = "e2e" if case == "finetune" else "en-de"
        return Workload("small", name, {"primal": T5, "dual": T5}, 16, 2, local)
    if case.startswith("transformer"):
        base = {"data": SAMPLE, "primal": {"model": BASE | {"dropout": 0.1, "tied": True}}}
        small, paper = ("en-de-transformer", {}, 80, 8), ("en-fr", base, 40, 1)
    elif case == "review_train":
        small, paper = ("sentiment", SMALL_REVIEWS, 32, 4), ("sentiment", {}, 16, 2)
    elif case == "resnet_train":
        small, paper = ("images", SMALL_IMAGES, 64, 10), ("images", {}, 128, 2)
    elif case == "pixelcnn_train":
        small, paper = ("images", SMALL_IMAGES, 8, 10), ("images", {}, 2, 1)
    elif case == "sampling":
        small, paper = ("images", SMALL_IMAGES, 100, 1), ("images", {}, 8, 1)
    elif case.startswith("dsl"):
        small, paper = ("en-de", {}, 64, 8), ("en-fr", {"data": SAMPLE}, 80, 1)
    else:
        small, paper = ("en-de", {}, 80, 16), ("en-fr", {"data": SAMPLE}, 80, 1)
    if size == "wmt50k":  # the small model, on longer sentences and eight times the words
        return Workload("small", "en-de", {"data": SAMPLE | {"vocabulary": 50_000}}, 80, 2, local)
    if size == "unclustered":  # the small models, with a full softmax
        roles = ["dual"] if case == "review_train" else ["primal", "dual"]
        changes = {role: {"model": {"cutoffs": []}} for role in [*roles, "marginal"]}
        return Workload("small", small[0], small[1] | changes, *small[2:], local)
    return Workload(size, *(small if size == "small" else paper), local)
