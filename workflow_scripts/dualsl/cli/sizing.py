"""Settings for users' own data: a preset's models, with schedules that suit the data's size."""

import copy
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dualsl.arms import ROLES
from dualsl.data.parallel.pairs import Pair, sample_pairs
from dualsl.data.readers.settings import read_yaml
from dualsl.data.text.language import MAX_TOKENS
from dualsl.data.text.subwords import Subwords
from dualsl.tasks.stages import merge
from dualsl.workflow.home import HOME

Block = dict[str, Any]

STAGES = ("marginal", "primal", "dual", "judge", "dsl", "plus")
# The experiment whose models each task takes, and how many examples that has to train on.
MODELS_FROM = {"translation": "en-de", "pairs": "e2e", "text": "sentiment", "images": "images"}
PRESET_EXAMPLES = {"translation": 29_000, "pairs": 42_000, "sentiment": 21_250, "images": 48_000}
E2E_TOKENS = 1_165_000  # of one side, on average
# What one translator can train on, so that the whole run takes under an hour on two cores.
TOKENS_ON_A_CPU = 8_000_000
USUAL_LENGTH = 100  # subwords of a sentence, which the presets' batch sizes have room for
LENGTH_SAMPLE = 5000  # pairs
NGRAMS_A_TEXT = 25  # beyond which nearly all come in one text only
# Times the preset's epochs, for a small data set. Augmented images bear more.
MOST_REPEATS = {"translation": 4, "pairs": 15, "sentiment": 4, "images": 8}
# How often `plus` reads the unpaired texts, and up to how many on a CPU.
UNPAIRED_PASSES = 5
MOST_UNPAIRED = {"translation": 100_000, "pairs": 50_000, "sentiment": 40_000, "pretrained": 10_000}


@dataclass
class Machine:
    cores: int
    gpu: bool

    @property
    def preset(self) -> str:
        return "medium" if self.gpu else "small"

    def __str__(self) -> str:
        return "a GPU" if self.gpu else f"{self.cores} cores without a GPU"


def this_machine() -> Machine:
    import torch

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return Machine(cores or 1, torch.cuda.is_available())


def starting_block(task: str, data: Block, machine: Machine) -> Block:
    preset = read_yaml(HOME / "presets" / f"{machine.preset}.yaml")[MODELS_FROM[task]]
    left_out = ("mrt", "unpaired", "sweep", "metrics")
    block = {key: value for key, value in preset.items() if key not in left_out}
    if task == "pairs":
        block["dual"] = block["primal"]  # E2E's own is for its lists of items
        data = data | {
            key: preset["data"][key]
            for key in ("vocabulary", "min_count", "copy_practice", "max_length")
        }
    elif task == "translation":
        # Subwords, since no list of words covers a language that is rich in word forms.
        data = data | {"units": "subwords", "vocabulary": 5000, "max_length": USUAL_LENGTH}
        # A curve of test scores would make the control and DSL depend on the test set.
        block["dsl"] = block["dsl"] | {"test_curve": False}
        changes: Block = {"model": {"label_smoothing": 0.1, "cutoffs": []}}
        if not machine.gpu:
            changes["model"]["dropout"] = 0.2
            changes["training"] = {"epochs": 8, "validations": 4}
        block |= {role: merge(block[role], changes) for role in ("primal", "dual")}
    elif task == "text":
        data = data | {"vocabulary": 20_000, "min_count": 2, "max_length": 800}
    else:
        data = data | {"size": 32, "held_out": 2000}
        for role in ("primal", "judge"):  # mirroring would spoil digits, letters and the like
            block[role] = merge(block[role], {"model": {"flip": False}})
    return block | {"data": data}


def subword_settings(pairs: Iterable[Pair]) -> Block:
    """A vocabulary that suits the amount of text, and a length that nearly every pair is within."""
    alphabets: tuple[set[str], set[str]] = set(), set()
    characters = 0

    def measured() -> Iterator[Pair]:
        nonlocal characters
        for pair in pairs:
            characters += max(map(len, pair))
            for alphabet, line in zip(alphabets, pair, strict=True):
                alphabet.update(line)
            yield pair
            if characters > 100e6:
                return

    sample = sample_pairs(measured(), LENGTH_SAMPLE)
    size = 16_000 if characters > 100e6 else 8000 if characters > 15e6 else 5000
    size = max(size, max(map(len, alphabets)) + 2000)  # rare subwords cannot be learnt
    longest = 0.0
    for lines in zip(*sample, strict=True):
        subwords = Subwords.learn(lines, size)
        longest = max(longest, np.quantile([len(subwords.split(line)) for line in lines], 0.995))
    # With a margin, since subwords fit their own sample best.
    max_length = 50 * math.ceil(1.25 * longest / 50)
    return {"vocabulary": size, "max_length": min(max(max_length, USUAL_LENGTH), MAX_TOKENS)}


def fit(block: Block, facts: Block, machine: Machine) -> Block:
    """Less data gets more epochs and more data fewer, so that the steps stay about the preset's."""
    block, examples = copy.deepcopy(block), facts["counts"]["train"]
    task = block["task"]
    repeats = min(PRESET_EXAMPLES[task] / examples, MOST_REPEATS[task])
    if two_texts := task in ("translation", "pairs"):
        tokens = examples * sum(lengths["mean"] + 1 for lengths in facts["lengths"].values()) / 2
    if task == "pairs":  # by tokens, since their lengths vary far more than those of sentences
        repeats = min(E2E_TOKENS / tokens, MOST_REPEATS[task])
        for role in ROLES:
            if "architecture" not in block[role]["model"]:
                writes_items = block.get("metrics", {}).get(role, [])[:1] == ["item_f1"]
                block[role] = pair_stage(block[role], repeats, writes_items)
    elif task == "translation" and not machine.gpu:
        repeats = min(repeats, TOKENS_ON_A_CPU / tokens / block["primal"]["training"]["epochs"])
    elif not two_texts:
        classes = len(facts["classes"])
        samples = block["evaluation"]["samples"]
        block["evaluation"]["samples"] = max(1, min(samples, 10 * samples // classes))
    if ngrams := block["primal"]["model"].get("ngrams"):
        block["primal"]["model"]["ngrams"] = min(ngrams, NGRAMS_A_TEXT * examples)
    if task == "images":
        dimensions = math.prod(facts["shape"])  # the paper's formula for λ
        block["dsl"] |= {"lambda_xy": (30 / dimensions) ** 2, "lambda_yx": (1.2 / dimensions) ** 2}
        if "examples" in (training := block["dsl"]["training"]):
            share = repeats * examples / PRESET_EXAMPLES[task]
            training["examples"] = math.ceil(share * training["examples"])

    for name in [name for name in STAGES if name in block and block[name]["training"]]:
        block[name] = rescaled(block[name], repeats, examples, machine)
        if two_texts and (length := block["data"]["max_length"]) > USUAL_LENGTH:
            # Attention's memory grows with the square of the length.
            training = block[name]["training"]
            training["batch_tokens"] = max(
                length, training["batch_size"] * USUAL_LENGTH**2 // length
            )
    block["cold_start"] = block["primal"]["training"]
    return block


def with_unpaired(block: Block, facts: Block, machine: Machine, pretrained: bool) -> Block:
    """`plus` runs for long enough to read any unpaired text, which fills 3/4 of each step."""
    if not (unpaired := max(facts.get("unpaired", {}).values(), default=0)):
        return block
    most = MOST_UNPAIRED["pretrained" if pretrained else block["task"]] * (10 if machine.gpu else 1)
    texts, synthetic = min(UNPAIRED_PASSES * unpaired, most), 3
    usual = block["plus"]["training"]
    epochs = max(texts / synthetic / facts["counts"]["train"], usual["epochs"] / 4)
    training = {"epochs": float(f"{epochs:.2g}"), "batch_size": max(4, usual["batch_size"] // 4)}
    return dict(merge(block, {"plus": {"training": training, "synthetic": synthetic}}))


def pair_stage(stage: Block, repeats: float, writes_items: bool) -> Block:
    """Much data gets a wider network, and little data more dropout.

    A list of items gets a small, noisy one, which less often adds items just since they are usual.
    """
    if repeats < 0.2:
        sizes = {size: 2 * stage["model"][size] for size in ("embedding", "hidden", "attention")}
        return dict(merge(stage, {"model": sizes}))
    if writes_items:
        model = {"hidden": stage["model"]["hidden"] // 2, "dropout": 0.5, "label_smoothing": 0.1}
        training = {"epochs": stage["training"]["epochs"] / 2, "validations": 1}
        return dict(merge(stage, {"model": model, "training": training}))
    dropout = round(stage["model"]["dropout"] + 0.1 * (repeats > 2), 2)
    return dict(merge(stage, {"model": {"dropout": dropout}}))


def rescaled(stage: Block, repeats: float, examples: int, machine: Machine) -> Block:
    training = dict(stage["training"])
    seen = min(examples, training.get("examples", examples))
    if "examples" in training:  # it is already scaled
        repeats = 1
    # Much data is still read in full, unless the preset reads only a part of its own.
    passes = min(training["epochs"], 3 if machine.gpu else 1) if training["epochs"] >= 1 else 0
    epochs = max(training["epochs"] * repeats, passes)
    batch_size = training["batch_size"]
    while batch_size > 8 and epochs * seen / batch_size < 300:
        batch_size //= 2
    training |= {"epochs": float(f"{epochs:.2g}"), "batch_size": batch_size}
    if repeats > 1.5:  # overfitting comes sooner, so look more often for the best weights
        training["validations"] = 2 * training.get("validations", 2)
    steps = epochs * seen / batch_size
    optimizers = {
        name: optimizer for name, optimizer in stage.items() if name.endswith("optimizer")
    }
    changes = {
        name: {"warmup": min(optimizer["warmup"], int(steps / 6))}
        for name, optimizer in optimizers.items()
    }
    return dict(merge(stage, changes), training=training)
