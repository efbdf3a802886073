import copy

import numpy as np
import pytest
import torch

from dualsl.training.muon import Muon, orthogonalised
from dualsl.training.settings import Optimizer
from support import translation_data, translation_learners

SIZES = {"embedding": 16, "hidden": 16, "tied": False}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return translation_data(tmp_path_factory.mktemp("data"))


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_directions_stay_and_singular_values_come_near_one(shape):
    matrices = torch.randn(2, *shape) * torch.tensor([1e-6, 1e3])[:, None, None]
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    middle = left.mT @ orthogonalised(matrices) @ right.mT
    values = middle.diagonal(dim1=1, dim2=2)
    torch.testing.assert_close(middle, values.diag_embed(), atol=1e-3, rtol=0)
    assert values.min() > 0.65 and values.max() < 1.25
    assert not orthogonalised(torch.zeros(1, *shape)).any()


def test_a_convolution_moves_as_torchs_muon_moves_its_matrix():
    start = torch.randn(16, 4, 3, 3)
    ours, theirs = start.clone(), start.flatten(1).clone()
    optimizers = [
        Muon([ours], momentum=0.8, weight_decay=0.1),
        torch.optim.Muon([theirs], 0.05, 0.1, 0.8, adjust_lr_fn="match_rms_adamw"),
    ]
    optimizers[0].param_groups[0]["lr"] = 0.05
    for gradient in torch.randn(3, *start.shape):
        ours.grad, theirs.grad = gradient, gradient.flatten(1)
        for optimizer in optimizers:
            optimizer.step()
    assert (ours.flatten(1) - theirs).norm() < 0.03 * (ours - start).norm()  # theirs is in bf16


def test_words_vectors_and_thin_matrices_are_left_to_adam(data):
    learner = translation_learners(data, Optimizer(name="muon", rate=0.01), **SIZES)["primal"]
    names = {id(weight): name for name, weight in learner.model.network.named_parameters()}
    taken = {names[id(weight)] for weight in learner.muon.param_groups[0]["params"]}
    assert {"read_out.weight", "word_cell.weight_hh"} <= taken
    assert not taken & {"source_embedding.weight", "output.weight", "energy.weight", "key.bias"}


def test_a_learner_moves_every_weight_and_resumes_exactly(data):
    def new():
        return translation_learners(data, Optimizer(name="muon", rate=0.01), **SIZES)["primal"]

    def step(learner):
        learner.model.log_prob(data.splits["train"].take(np.arange(8))).sum().neg().backward()
        learner.step(0, 1)

    first, resumed = new(), new()
    before = copy.deepcopy(first.model.state_dict())
    step(first)
    assert not any(before[name].equal(weight) for name, weight in first.model.named_parameters())
    resumed.load_state_dict(copy.deepcopy(first.state_dict()))
    step(first), step(resumed)
    torch.testing.assert_close(resumed.model.state_dict(), first.model.state_dict(), rtol=0, atol=0)
