"""CUDA graphs and `compile` give the gradients and weights that plain training gives."""

import copy
import sys
from functools import partial

import numpy as np
import pytest
import torch
from torch._dynamo.utils import counters

from dualsl.models.architecture import to_settings
from dualsl.models.images.pixelcnn import GatedBlock
from dualsl.models.images.resnet import ImageClassifier
from dualsl.models.kernels.precision import true_fp32
from dualsl.training.gradients import Gradients, Losses
from dualsl.training.loop import LoopOptions, seed_step, train
from dualsl.training.objectives.dual_supervised import DualSupervised
from dualsl.training.objectives.likelihood import likelihood
from dualsl.training.replay import round_length, with_round_lengths
from dualsl.training.settings import NO_SPEEDUPS, Lambdas, Optimizer, Speedups, Training
from support import (
    CPU,
    TRANSFORMER,
    build,
    configured,
    prepared_data,
    translation_data,
    translation_learners,
)

REAL_GPU = torch.cuda.is_available() and "pretend_cuda" not in sys.modules
NEEDS_GPU = [pytest.mark.gpu, pytest.mark.skipif(not REAL_GPU, reason="no GPU")]
CUDA, GRAPHS = torch.device("cuda"), Speedups(cuda_graphs=True)

SIZES = {"embedding": 12, "hidden": 16}
RNNSEARCH = {"architecture": "rnnsearch", **SIZES, "label_smoothing": 0.1, "cutoffs": [6, 12]}
PAIRS = {
    "rnnsearch": ("en-de", RNNSEARCH, RNNSEARCH),
    "transformer": ("en-de", TRANSFORMER | SIZES, TRANSFORMER | SIZES),
    "lstm": ("sentiment", None, None),
    "images": ("images", None, None),
}


def models_and_data(folder, pair, device, dropout):
    name, *settings = PAIRS[pair]
    data = prepared_data(folder, name, device, generated={"train": 40, "valid": 4, "test": 4})
    experiment = configured().experiments[name]
    torch.manual_seed(0)
    models = {
        role: build(role, own or to_settings(getattr(experiment, role).model), data)
        for role, own in zip(("primal", "dual"), settings, strict=True)
    }
    for module in torch.nn.ModuleDict(models).modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = dropout
        elif isinstance(module, GatedBlock):
            module.dropout = dropout
        elif isinstance(module, ImageClassifier) and not dropout:
            module.padding, module.flip = 0, False
    return models, data


def dsl_gradients(models, data, speedups, parts=1, bf16=False):
    scores = -torch.arange(40.0, device=data.device)
    losses = Losses(models, DualSupervised(scores, scores / 2, Lambdas(xy=0.01, yx=0.02))).train()
    return Gradients(losses, data.splits["train"], 8, parts, bf16, speedups)


def take_gradient(gradients, rows, step):
    """The losses, and all gradients as one vector."""
    seed_step(1, step, gradients.split.x.device)
    with true_fp32():
        losses = gradients.accumulate(rows)
    weights = [weight for weight in gradients.losses.parameters() if weight.grad is not None]
    vector = torch.cat([weight.grad.flatten() for weight in weights])
    gradients.losses.zero_grad()
    return losses, vector


def assert_same(found, expected, tolerance):
    for ours, theirs in zip(found, expected, strict=True):
        assert (ours - theirs).norm() <= tolerance * theirs.norm()


@pytest.mark.parametrize("pair", [pytest.param(pair, marks=NEEDS_GPU) for pair in PAIRS])
@pytest.mark.parametrize("parts", [1, 2])
def test_replayed_steps_give_the_plain_gradients(tmp_path, pair, parts):
    models, data = models_and_data(tmp_path, pair, CUDA, dropout=0)
    plain = dsl_gradients(copy.deepcopy(models), data, NO_SPEEDUPS, parts)
    replayed = dsl_gradients(models, data, GRAPHS, parts)
    random = np.random.default_rng(0)
    for step in range(12):
        rows = random.permutation(40)[:8]
        assert_same(take_gradient(replayed, rows, step), take_gradient(plain, rows, step), 1e-3)
    assert replayed.replay.recordings


@pytest.mark.parametrize("pair", [pytest.param(pair, marks=NEEDS_GPU) for pair in PAIRS])
def test_dropout_follows_the_step_whether_it_is_replayed_or_not(tmp_path, pair):
    gradients = dsl_gradients(*models_and_data(tmp_path, pair, CUDA, 0.3), GRAPHS, bf16=True)
    computed, recorded, other, replayed = (
        take_gradient(gradients, np.arange(8), step) for step in (1, 1, 2, 1)
    )
    assert len(gradients.replay.recordings) == 1
    assert_same(recorded, computed, 5e-3)
    assert_same(replayed, computed, 5e-3)
    assert (other[1] - computed[1]).norm() > 0.02 * computed[1].norm()


@pytest.mark.parametrize("device", [pytest.param(CUDA, marks=NEEDS_GPU)])
def test_a_run_with_graphs_resumes_to_the_same_weights(tmp_path, device):
    data = translation_data(tmp_path, device)

    def weights_after(steps, folder):
        optimizer = Optimizer(name="sgd", rate=0.05, momentum=0.9, schedule="constant")
        learners = translation_learners(data, optimizer, dropout=0.2)
        training = Training(epochs=2, max_steps=steps, batch_size=5, validations=2)
        (tmp_path / folder).mkdir(exist_ok=True)
        options = LoopOptions(1, tmp_path / folder, 0, speedups=GRAPHS)
        train(learners, likelihood, data, training, options)
        return learners["dual"].model.state_dict()

    weights_after(8, "stopped")
    torch.testing.assert_close(weights_after(16, "stopped"), weights_after(16, "whole"))


@pytest.mark.parametrize("pair", PAIRS)
def test_further_padding_changes_no_log_probability(tmp_path, pair):
    models, data = models_and_data(tmp_path, pair, CPU, dropout=0)
    split = data.splits["train"]
    batches = [split.take(np.arange(start, start + 2)) for start in range(0, 12, 2)]
    padded = [with_round_lengths(batch, split) for batch in batches]
    grown = sum(
        more.x.numel() - batch.x.numel() for batch, more in zip(batches, padded, strict=True)
    )
    assert (grown > 0) == (pair != "images")
    for model in models.values():
        for batch, more in zip(batches, padded, strict=True):
            torch.testing.assert_close(
                model.log_prob_and_loss(more), model.log_prob_and_loss(batch)
            )


def test_lengths_are_rounded_to_few_values_with_little_padding():
    assert list(map(round_length, [1, 4, 51, 64, 65, 270, 1000])) == [4, 4, 52, 64, 72, 288, 1024]
    assert len(set(map(round_length, range(1, 2049)))) == 16 + 5 * 8


@pytest.mark.parametrize("device", [CPU, pytest.param(CUDA, marks=NEEDS_GPU)])
def test_compiled_blocks_give_the_plain_gradients(tmp_path, device):
    models, data = models_and_data(tmp_path, "images", device, dropout=0)
    models, split = {"primal": models["primal"]}, data.splits["train"]
    plain, compiled = (
        Gradients(Losses(copy.deepcopy(models), likelihood).train(), split, 8, 1, False, speedups)
        for speedups in (NO_SPEEDUPS, Speedups(compile=True))
    )
    before = counters["stats"]["unique_graphs"]
    expected = take_gradient(plain, np.arange(8), 0)
    assert counters["stats"]["unique_graphs"] == before
    assert_same(take_gradient(compiled, np.arange(8), 0), expected, 1e-3)
    assert counters["stats"]["unique_graphs"] > before


def test_a_transformer_traces_whole_for_batches_of_any_shape(tmp_path, monkeypatch):
    # Generating kernels would add minutes, and the test above covers that.
    tracing = partial(torch.compile, backend="aot_eager", fullgraph=True)
    monkeypatch.setattr(torch, "compile", tracing)
    models, data = models_and_data(tmp_path, "transformer", CPU, dropout=0)
    models, split = {"primal": models["primal"]}, data.splits["train"]
    plain, compiled = (
        Gradients(Losses(copy.deepcopy(models), likelihood).train(), split, 8, 1, False, speedups)
        for speedups in (NO_SPEEDUPS, Speedups(compile=True))
    )
    before, by_length = counters["stats"]["unique_graphs"], np.argsort(split.lengths("xy").max(1))
    for rows in (by_length[-30:], by_length[:20]):
        assert_same(take_gradient(compiled, rows, 0), take_gradient(plain, rows, 0), 1e-3)
    assert counters["stats"]["unique_graphs"] == before + 2  # the encoder and the decoder
